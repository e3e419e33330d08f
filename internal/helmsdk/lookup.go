package helmsdk

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
)

// Lookup implements the template function lookup. A nil Lookup finds nothing.
type Lookup func(apiVersion, kind, namespace, name string) (map[string]any, error)

// GetClientFor implements the ClientProvider of both engines.
func (l Lookup) GetClientFor(apiVersion, kind string) (dynamic.NamespaceableResourceInterface, bool, error) {
	return lookupClient{lookup: l, apiVersion: apiVersion, kind: kind}, true, nil
}

// lookupClient has the three methods that the engines call.
type lookupClient struct {
	dynamic.NamespaceableResourceInterface
	lookup                      Lookup
	apiVersion, kind, namespace string
}

func (c lookupClient) Namespace(namespace string) dynamic.ResourceInterface {
	c.namespace = namespace
	return c
}

func (c lookupClient) Get(
	_ context.Context, name string, _ metav1.GetOptions, _ ...string,
) (*unstructured.Unstructured, error) {
	if c.lookup == nil {
		return &unstructured.Unstructured{}, nil
	}
	object, err := c.lookup(c.apiVersion, c.kind, c.namespace, name)
	return &unstructured.Unstructured{Object: object}, err
}

func (c lookupClient) List(ctx context.Context, _ metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	found, err := c.Get(ctx, "", metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	if len(found.Object) == 0 {
		return nil, errNothing
	}
	return found.ToList()
}

// errNothing makes the engines return an empty map, as they do with no cluster.
var errNothing = apierrors.NewNotFound(schema.GroupResource{}, "")
