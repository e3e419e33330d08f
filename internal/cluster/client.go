package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/cli"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"helm-validate/internal/base/helmpatch"
	"helm-validate/internal/base/once"
	"helm-validate/internal/base/parallel"
	"helm-validate/validate"
)

const (
	connectTimeout = 10 * time.Second
	// requestTimeout is longer than the server's default timeout for a webhook.
	requestTimeout = 15 * time.Second
	// RequestsAtOnce is enough concurrency to hide a distant cluster's latency, and a light load for any server.
	RequestsAtOnce = 16
)

// A Client queries the cluster that Helm's kube settings select. It caches what it reads, so that all checks in a run
// see the same cluster.
type Client struct {
	Version   validate.KubeVersion
	Namespace string
	// Context is the name of the kube context, and Server the URL of its API server.
	Context, Server string
	// APIs lists what the cluster serves, both as group/version and as group/version/Kind.
	APIs []string

	driver    string // HELM_DRIVER
	objects   *dynamic.DynamicClient
	discovery *discovery.DiscoveryClient
	resources map[API]resource
	// broken holds the API groups whose extension API server does not answer.
	broken map[string]bool

	read  once.PerKey[Reference, map[string]any]
	paths once.PerKey[string, []byte]
}

// An API is a kind together with its apiVersion, such as apps/v1 and Deployment.
type API struct{ Version, Kind string }

// Group returns the API group, which is empty for the core kinds.
func (a API) Group() string { return schema.FromAPIVersionAndKind(a.Version, a.Kind).Group }

type resource struct {
	schema.GroupVersionResource
	namespaced bool
}

// Connect returns a client that has read the cluster's version and APIs. It never prompts for credentials, and
// times out if the cluster does not answer. driver is the value of HELM_DRIVER.
func Connect(settings *cli.EnvSettings, driver string) (*Client, error) {
	config, err := settings.RESTClientGetter().ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("cannot use the kube context: %w", err)
	}
	config.Timeout = requestTimeout
	config.QPS = -1 // no client-side rate limit
	config.WarningHandlerWithContext = warningCollector{}
	config.UserAgent = "helm-validate"
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return readOnlyTransport{next} })
	if config.ExecProvider != nil {
		config.ExecProvider.StdinUnavailable = true
	}
	kubeconfig, _ := settings.RESTClientGetter().ToRawKubeConfigLoader().RawConfig() // ToRESTConfig has read it
	c := &Client{
		Namespace: settings.Namespace(),
		Context:   cmp.Or(settings.KubeContext, kubeconfig.CurrentContext),
		Server:    config.Host,
		driver:    driver,
	}
	c.resources, c.broken = map[API]resource{}, map[string]bool{}
	done := make(chan error, 1)
	go func() { done <- c.discover(config) }() // a credential plugin ignores the client's timeout
	select {
	case err = <-done:
	case <-time.After(connectTimeout):
		err = fmt.Errorf("no answer in %s", connectTimeout)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot ask the cluster at %s for its APIs: %w", config.Host, err)
	}
	return c, nil
}

// discover creates the clients, and reads the cluster's version and resources.
func (c *Client) discover(config *rest.Config) error {
	connection, err := rest.HTTPClientFor(config)
	if err == nil {
		c.objects, err = dynamic.NewForConfigAndClient(config, connection)
	}
	if err == nil {
		c.discovery, err = discovery.NewDiscoveryClientForConfigAndClient(config, connection)
	}
	if err != nil {
		return err
	}
	var server *version.Info
	var lists []*metav1.APIResourceList
	var errLists error
	parallel.Do(func() { server, err = c.discovery.ServerVersion() },
		func() { _, lists, errLists = c.discovery.ServerGroupsAndResources() })
	// Like Helm, continue without the groups that do not answer.
	if partial, is := errors.AsType[*discovery.ErrGroupDiscoveryFailed](errLists); is {
		for group := range partial.Groups {
			c.broken[group.Group] = true
		}
		errLists = nil
	}
	if err = cmp.Or(err, errLists); err != nil {
		return err
	}
	c.index(lists)
	c.Version, err = validate.ParseKubeVersion(server.GitVersion)
	return err
}

func (c *Client) index(lists []*metav1.APIResourceList) {
	for _, list := range lists {
		c.APIs = append(c.APIs, list.GroupVersion)
		for _, r := range list.APIResources {
			c.APIs = append(c.APIs, list.GroupVersion+"/"+r.Kind)
			if !strings.Contains(r.Name, "/") {
				version := schema.FromAPIVersionAndKind(list.GroupVersion, r.Kind).GroupVersion()
				c.resources[API{list.GroupVersion, r.Kind}] = resource{version.WithResource(r.Name), r.Namespaced}
			}
		}
	}
	slices.Sort(c.APIs)
	c.APIs = slices.Compact(c.APIs)
}

// Serves reports whether the cluster has a kind.
func (c *Client) Serves(api API) bool { return c.Plural(api) != "" }

// Plural returns the resource name of a kind, as RBAC uses it, or "" if the kind is not served.
func (c *Client) Plural(api API) string { return c.resources[api].Resource }

// Namespaced reports whether the objects of a kind are in namespaces.
func (c *Client) Namespaced(api API) bool { return c.resources[api].namespaced }

// Undiscovered reports whether discovery failed for a kind's group, so that it is unknown what the group serves.
func (c *Client) Undiscovered(api API) bool { return c.broken[api.Group()] }

// readOnlyTransport sends only reads and dry runs, whatever the rest of the program asks for.
type readOnlyTransport struct{ next http.RoundTripper }

func (h readOnlyTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet && request.URL.Query().Get("dryRun") != metav1.DryRunAll {
		return nil, errors.New("refusing to send a request that would change the cluster")
	}
	return h.next.RoundTrip(request)
}

// get returns the response body for a URL path.
func (c *Client) get(ctx context.Context, path string) ([]byte, error) {
	return c.paths.Do(path, func() ([]byte, error) { return c.discovery.RESTClient().Get().AbsPath(path).DoRaw(ctx) })
}

// A Method is a way to send an object.
type Method int

// The methods. Apply is server-side apply.
const (
	Create Method = iota
	Patch
	Replace
	Apply
)

// A Request is one write, as Helm or another deployment tool would send it.
type Request struct {
	Reference
	Method Method
	// Manager is the name under which the server records the fields that the request sets.
	Manager string
	// Object is the request's body, unless the method is Patch.
	Object map[string]any
	Patch  helmpatch.Patch
	// Strict and Force are options of the request. If Strict is set, the server refuses unknown fields. If Force is
	// set, a server-side apply takes over the fields that other managers own.
	Strict, Force bool
}

// An Answer is the server's response to a dry run.
type Answer struct {
	// Refusal is the server's error. It is nil if the request would succeed.
	Refusal  *metav1.Status
	Warnings []string
	// Object is what the server would store.
	Object map[string]any
}

// Try sends a request as a dry run. It returns an error only if the server did not answer.
func (c *Client) Try(ctx context.Context, r Request) (answer Answer, err error) {
	ctx = context.WithValue(ctx, warningCollector{}, &answer.Warnings)
	dryRun, validation := []string{metav1.DryRunAll}, ""
	if r.Strict {
		validation = metav1.FieldValidationStrict
	}
	endpoint, object := c.endpoint(r.Reference), &unstructured.Unstructured{Object: r.Object}
	patching := metav1.PatchOptions{DryRun: dryRun, FieldManager: r.Manager, FieldValidation: validation}
	var stored *unstructured.Unstructured
	switch r.Method {
	case Create:
		options := metav1.CreateOptions{DryRun: dryRun, FieldManager: r.Manager, FieldValidation: validation}
		stored, err = endpoint.Create(ctx, object, options)
	case Replace:
		options := metav1.UpdateOptions{DryRun: dryRun, FieldManager: r.Manager, FieldValidation: validation}
		stored, err = endpoint.Update(ctx, object, options)
	case Patch:
		stored, err = endpoint.Patch(ctx, r.Name, r.Patch.Type, r.Patch.Body, patching)
	case Apply:
		var body []byte
		if body, err = object.MarshalJSON(); err == nil {
			patching.Force = &r.Force
			stored, err = endpoint.Patch(ctx, r.Name, types.ApplyPatchType, body, patching)
		}
	}
	if refusal, is := errors.AsType[*apierrors.StatusError](err); is {
		answer.Refusal, err = &refusal.ErrStatus, nil
	} else if err == nil {
		answer.Object = stored.Object
	}
	return answer, err
}

// warningCollector appends the server's warnings to a slice in the request's context. It is also the context key of
// that slice.
type warningCollector struct{}

func (warningCollector) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if warnings, wanted := ctx.Value(warningCollector{}).(*[]string); wanted && text != "" {
		*warnings = append(*warnings, text)
	}
}
