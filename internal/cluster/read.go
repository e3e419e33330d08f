package cluster

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"

	"helm-validate/internal/base/crdspec"
	"helm-validate/internal/base/fieldpath"
)

// A Reference names an object. Namespace is ignored for a cluster-scoped kind.
type Reference struct {
	API
	Namespace, Name string
}

func (c *Client) endpoint(of Reference) dynamic.ResourceInterface {
	r := c.resources[of.API]
	if !r.namespaced {
		return c.objects.Resource(r.GroupVersionResource)
	}
	return c.objects.Resource(r.GroupVersionResource).Namespace(of.Namespace)
}

// Get returns an object, or nil if it does not exist. If the name is empty, it returns a List of all objects of the
// kind. The caller must not modify the result.
func (c *Client) Get(ctx context.Context, which Reference) (map[string]any, error) {
	return c.read.Do(which, func() (map[string]any, error) {
		var found runtime.Unstructured
		var err error
		switch {
		case !c.Serves(which.API):
			return nil, fmt.Errorf("the cluster has no %s/%s", which.Version, which.Kind)
		case which.Name == "":
			found, err = c.endpoint(which).List(ctx, metav1.ListOptions{})
		default:
			found, err = c.endpoint(which).Get(ctx, which.Name, metav1.GetOptions{})
		}
		if apierrors.IsNotFound(err) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		return found.UnstructuredContent(), nil
	})
}

// Lookup implements Helm's lookup function. It returns a copy, which the template may modify.
func (c *Client) Lookup(ctx context.Context, which Reference) (map[string]any, error) {
	found, err := c.Get(ctx, which)
	return fieldpath.Clone(found).(map[string]any), err
}

// CRDAPI is the API of CustomResourceDefinitions.
var CRDAPI = API{"apiextensions.k8s.io/v1", "CustomResourceDefinition"}

// CRD returns the definition of a kind that the cluster serves, or nil if the kind has no CRD. If the user may not read
// CRDs, the definition is rebuilt from the OpenAPI schema, which every user may read.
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

// crdOf builds a CRD from a kind's published schema. The published URL paths show whether the kind has a status
// subresource.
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

// withoutReferences replaces each $ref in a published schema, because a CRD may not have any. The $ref that the server
// adds for metadata becomes a plain object. Any other $ref comes from an extension server, and becomes a schema that
// allows any value.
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

// The API server's default range of node ports.
const (
	FirstNodePort = 30000
	LastNodePort  = 32767
)

var nodePortGauge = regexp.MustCompile(`(?m)^kube_apiserver_nodeport_allocator_(?:allocated|available)_ports (\d+)$`)

// HasDefaultNodePorts reports whether the server's metrics show as many node ports as the default range has. No API
// exposes the range, and a dry run does not check ports against it. The metrics are empty until the server has
// allocated its first node port.
func (c *Client) HasDefaultNodePorts(ctx context.Context) bool {
	metrics, _ := c.get(ctx, "/metrics") // only administrators may read this
	size := 0
	for _, gauge := range nodePortGauge.FindAllSubmatch(metrics, -1) {
		count, _ := strconv.Atoi(string(gauge[1]))
		size += count
	}
	return size == LastNodePort-FirstNodePort+1
}
