package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"helm.sh/helm/v3/pkg/cli"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/once"
	"helm-validate/validate"
)

const requestTimeout = 30 * time.Second

// A Client asks the cluster of the current kube context, as Helm's settings choose it.
type Client struct {
	Version   validate.KubeVersion
	Namespace string
	// APIs holds each group/version, and each group/version/Kind.
	APIs []string
	// CRDs lists all CustomResourceDefinitions, once.
	CRDs func() ([]map[string]any, error)

	client    *dynamic.DynamicClient
	resources map[string]resource                    // by apiVersion/kind
	answers   once.PerKey[[4]string, map[string]any] // of lookups, which every trial render repeats
}

type resource struct {
	schema.GroupVersionResource
	namespaced bool
}

// Connect asks for the version and the APIs.
func Connect(settings *cli.EnvSettings) (*Client, error) {
	config, err := settings.RESTClientGetter().ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("--cluster: %w", err)
	}
	config.Timeout, config.WarningHandler, config.QPS = requestTimeout, rest.NoWarnings{}, -1
	c := &Client{Namespace: settings.Namespace(), resources: map[string]resource{}}
	c.CRDs = sync.OnceValues(c.listCRDs)
	if c.client, err = dynamic.NewForConfig(config); err == nil {
		err = c.discover(config)
	}
	if err != nil {
		return nil, explain("ask the cluster at "+config.Host+" for its APIs", err)
	}
	return c, nil
}

func (c *Client) discover(config *rest.Config) error {
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	version, err := client.ServerVersion()
	if err != nil {
		return err
	}
	if c.Version, err = validate.ParseKubeVersion(version.GitVersion); err != nil {
		return err
	}
	_, lists, err := client.ServerGroupsAndResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) { // Helm too goes on without a broken extension
		return err
	}
	for _, list := range lists {
		c.APIs = append(c.APIs, list.GroupVersion)
		for _, r := range list.APIResources {
			c.APIs = append(c.APIs, list.GroupVersion+"/"+r.Kind)
			if !strings.Contains(r.Name, "/") {
				gvk := schema.FromAPIVersionAndKind(list.GroupVersion, r.Kind)
				c.resources[list.GroupVersion+"/"+r.Kind] = resource{gvk.GroupVersion().WithResource(r.Name), r.Namespaced}
			}
		}
	}
	slices.Sort(c.APIs)
	c.APIs = slices.Compact(c.APIs)
	return nil
}

func (c *Client) listCRDs() ([]map[string]any, error) {
	crds, err := c.list("apiextensions.k8s.io/v1/CustomResourceDefinition", "", "")
	if err != nil {
		return nil, explain("list customresourcedefinitions", err)
	}
	return crds, nil
}

func (c *Client) list(api, namespace, selector string) ([]map[string]any, error) {
	list, err := c.client.Resource(c.resources[api].GroupVersionResource).Namespace(namespace).
		List(context.Background(), metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, err
	}
	objects := make([]map[string]any, len(list.Items))
	for i, item := range list.Items {
		objects[i] = item.Object
	}
	return objects, nil
}

// Lookup is the template function of that name.
func (c *Client) Lookup(apiVersion, kind, namespace, name string) (map[string]any, error) {
	answer, err := c.answers.Do([4]string{apiVersion, kind, namespace, name}, func() (map[string]any, error) {
		return c.lookup(apiVersion+"/"+kind, namespace, name)
	})
	return fieldpath.Clone(answer).(map[string]any), err
}

func (c *Client) lookup(api, namespace, name string) (map[string]any, error) {
	r, served := c.resources[api]
	if !served {
		return nil, fmt.Errorf("the cluster has no %s", api)
	} else if !r.namespaced {
		namespace = ""
	}
	client := c.client.Resource(r.GroupVersionResource).Namespace(namespace)
	var found runtime.Unstructured
	var err error
	if name == "" {
		found, err = client.List(context.Background(), metav1.ListOptions{})
	} else {
		found, err = client.Get(context.Background(), name, metav1.GetOptions{})
	}
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, explain("read "+r.Resource, err)
	}
	return found.UnstructuredContent(), nil
}

func explain(task string, err error) error {
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("--cluster needs permission to %s: %w", task, err)
	}
	return fmt.Errorf("--cluster cannot %s: %w", task, err)
}
