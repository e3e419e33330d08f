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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"helm-validate/internal/base/once"
	"helm-validate/internal/base/parallel"
	"helm-validate/validate"
)

const (
	connectTimeout = 10 * time.Second
	// requestTimeout is more than the server waits for a webhook, unless that is set otherwise.
	requestTimeout = 15 * time.Second
	// RequestsAtOnce hides the way to a distant cluster, and is little for any server.
	RequestsAtOnce = 16
)

// A Client asks the cluster of the kube context, as Helm's settings choose it. It remembers
// what it has read, so that all jobs and all trial renders of a run see the same cluster.
type Client struct {
	Version   validate.KubeVersion
	Namespace string
	// APIs holds each group/version, and each group/version/Kind.
	APIs []string

	driver    string // HELM_DRIVER
	objects   *dynamic.DynamicClient
	discovery *discovery.DiscoveryClient
	resources map[API]resource
	// broken holds the groups whose extension server does not answer.
	broken map[string]bool

	read  once.PerKey[Reference, map[string]any]
	paths once.PerKey[string, []byte]
}

// An API is a kind in one version.
type API struct{ Version, Kind string }

// Group is empty for the core kinds.
func (a API) Group() string { return schema.FromAPIVersionAndKind(a.Version, a.Kind).Group }

type resource struct {
	schema.GroupVersionResource
	namespaced bool
}

// Connect asks for the version and the APIs. It never prompts for credentials, and gives up
// on a cluster that does not answer. The driver is where Helm stores releases.
func Connect(settings *cli.EnvSettings, driver string) (*Client, error) {
	config, err := settings.RESTClientGetter().ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("cannot use the kube context: %w", err)
	}
	config.Timeout, config.QPS, config.WarningHandlerWithContext = requestTimeout, -1, warningCollector{}
	config.UserAgent = "helm-validate"
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return harmless{next} })
	if config.ExecProvider != nil {
		config.ExecProvider.StdinUnavailable = true
	}
	c := &Client{Namespace: settings.Namespace(), driver: driver, resources: map[API]resource{}, broken: map[string]bool{}}
	done := make(chan error, 1)
	go func() { done <- c.discover(config) }() // a credential plugin heeds no deadline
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
	parallel.Do(func() { server, err = c.discovery.ServerVersion() }, func() { _, lists, errLists = c.discovery.ServerGroupsAndResources() })
	if partial, is := errors.AsType[*discovery.ErrGroupDiscoveryFailed](errLists); is { // Helm too goes on without them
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

// Plural returns the name that permissions have for a kind, or "" if it is not served.
func (c *Client) Plural(api API) string { return c.resources[api].Resource }

// Namespaced reports whether the objects of a kind are in namespaces.
func (c *Client) Namespaced(api API) bool { return c.resources[api].namespaced }

// Undiscovered reports whether it cannot be told what the group of a kind serves.
func (c *Client) Undiscovered(api API) bool { return c.broken[api.Group()] }

// harmless lets only reads and dry runs out, whatever the rest of the program asks for.
type harmless struct{ next http.RoundTripper }

func (h harmless) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet && request.URL.Query().Get("dryRun") != metav1.DryRunAll {
		return nil, errors.New("refusing to send a request that would change the cluster")
	}
	return h.next.RoundTrip(request)
}

// get returns what the server has at a path.
func (c *Client) get(ctx context.Context, path string) ([]byte, error) {
	return c.paths.Do(path, func() ([]byte, error) { return c.discovery.RESTClient().Get().AbsPath(path).DoRaw(ctx) })
}
