package cluster

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/json"

	"helm-validate/internal/base/crdspec"
	"helm-validate/internal/base/fieldpath"
)

// CRDAPI is the API of CustomResourceDefinitions.
var CRDAPI = API{"apiextensions.k8s.io/v1", "CustomResourceDefinition"}

// CRD returns the definition of a kind that the cluster serves, or nil if it has none. If the user may not read
// CRDs, it is rebuilt from the OpenAPI schema, which every user may read.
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

// crdOf builds a CRD from a kind's published schema. The published URL paths show whether it has a status.
func (c *Client) crdOf(api API, schema any, paths map[string]any) map[string]any {
	r := c.resources[api]
	collection := "/apis/" + api.Version + "/" + r.Resource
	if r.namespaced {
		collection = "/apis/" + api.Version + "/namespaces/{namespace}/" + r.Resource
	}
	var subresources map[string]any
	if paths[collection+"/{name}/status"] != nil {
		subresources = map[string]any{"status": map[string]any{}}
	}
	spec := crdspec.Spec{Group: r.Group, Kind: api.Kind, Plural: r.Resource, ClusterScoped: !r.namespaced}
	return spec.Build(r.Version, withoutReferences(schema), subresources)
}

// withoutReferences replaces each $ref in a published schema, because a CRD may not have any. The server adds one
// for metadata, which becomes a plain object. Others come from extension servers, and then allow any value.
func withoutReferences(schema any) any {
	for path, part := range fieldpath.Walk(schema) {
		refers := func(part any) bool { return fieldpath.As[string](part, "$ref") != "" }
		isReference := refers(part) || slices.ContainsFunc(fieldpath.As[[]any](part, "allOf"), refers)
		if _, kept := path.Get(schema); !kept || !isReference {
			continue
		} else if path.Field() == "metadata" {
			schema = path.With(schema, map[string]any{"type": "object"})
		} else {
			schema = path.With(schema, map[string]any{"x-kubernetes-preserve-unknown-fields": true})
		}
	}
	return schema
}
