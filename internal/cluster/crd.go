package cluster

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/json"

	"helm-validate/internal/base/fieldpath"
)

// CRDAPI is that of CustomResourceDefinitions.
var CRDAPI = API{"apiextensions.k8s.io/v1", "CustomResourceDefinition"}

// CRD returns the definition of a kind that the cluster serves, or nil if it has none. For
// a user who may not read it, it is rebuilt from the OpenAPI schema, which all may read.
func (c *Client) CRD(ctx context.Context, api API) (map[string]any, error) {
	crd, err := c.Get(ctx, Reference{API: CRDAPI, Name: c.Plural(api) + "." + api.Group()})
	if !apierrors.IsForbidden(err) {
		return crd, err
	}
	content, err := c.get(ctx, "/openapi/v3/apis/"+api.Version)
	var document map[string]any
	if err == nil {
		err = json.Unmarshal(content, &document)
	}
	if err != nil {
		return nil, err
	}
	for _, schema := range fieldpath.Children(fieldpath.As[any](document, "components", "schemas")) {
		describes := func(kind any) bool {
			return fieldpath.As[string](kind, "group") == api.Group() && fieldpath.As[string](kind, "kind") == api.Kind
		}
		if slices.ContainsFunc(fieldpath.As[[]any](schema, "x-kubernetes-group-version-kind"), describes) {
			return c.crdOf(api, schema, fieldpath.As[map[string]any](document, "paths")), nil
		}
	}
	return nil, nil
}

func (c *Client) crdOf(api API, schema any, paths map[string]any) map[string]any {
	r := c.resources[api]
	scope, collection := "Cluster", "/apis/"+api.Version+"/"+r.Resource
	if r.namespaced {
		scope, collection = "Namespaced", "/apis/"+api.Version+"/namespaces/{namespace}/"+r.Resource
	}
	version := map[string]any{"name": r.Version, "served": true, "storage": true, "schema": map[string]any{"openAPIV3Schema": withoutReferences(schema)}}
	if paths[collection+"/{name}/status"] != nil {
		version["subresources"] = map[string]any{"status": map[string]any{}}
	}
	return map[string]any{
		"apiVersion": CRDAPI.Version, "kind": CRDAPI.Kind, "metadata": map[string]any{"name": r.Resource + "." + r.Group},
		"spec": map[string]any{
			"group": r.Group, "scope": scope, "names": map[string]any{"kind": api.Kind, "plural": r.Resource}, "versions": []any{version},
		},
	}
}

// withoutReferences undoes what the server adds as it publishes a CRD: metadata refers to
// another schema, which a CRD may not do. Any other reference, as an extension server has
// them, comes to allow anything.
func withoutReferences(schema any) any {
	for path, part := range fieldpath.Walk(schema) {
		refers := func(part any) bool { return fieldpath.As[string](part, "$ref") != "" }
		if _, kept := path.Get(schema); !kept || !refers(part) && !slices.ContainsFunc(fieldpath.As[[]any](part, "allOf"), refers) {
			continue
		} else if path.Field() == "metadata" {
			schema = path.With(schema, map[string]any{"type": "object"})
		} else {
			schema = path.With(schema, map[string]any{"x-kubernetes-preserve-unknown-fields": true})
		}
	}
	return schema
}
