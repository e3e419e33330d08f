package cluster

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"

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
