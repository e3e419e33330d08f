// Package helmsdk puts Helm 3 and Helm 4 behind one interface. They differ in how they treat nulls, values
// files, .Chart and some functions, so the program links both.
package helmsdk

import (
	"context"
	"io"
	"slices"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v3/pkg/chart"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
)

// Helm is one major version of Helm's SDK.
type Helm interface {
	// LoadArchive loads a packaged chart. Even if it fails, the Chart has the files that were read.
	LoadArchive(archive io.Reader) (*Chart, error)
	ParseValues(content []byte) (map[string]any, error)

	loadFiles(files []File) (*Chart, error)
	// limits returns the largest size that Helm loads for one file, and for all files together.
	limits() (file, total int64)
}

// Version returns Helm 4 for 4, and otherwise Helm 3.
func Version(major int) Helm {
	if major == 4 {
		return helm4{}
	}
	return helm3{}
}

// A File is one file of a chart. Its name is relative to the chart's folder.
type File struct {
	Name string
	Data []byte
}

// A Chart is a loaded chart, before aliases and conditions are applied.
type Chart struct {
	Name, Version, AppVersion, KubeVersion string
	Library                                bool
	Files                                  []File // includes those of subcharts
	Defaults                               map[string]any
	Dependencies                           []Dependency
	Subcharts                              []*Chart

	// Prepare resolves dependencies and merges values. It does not modify the chart.
	Prepare func(values map[string]any, release Release) (*Prepared, error)
	// remembers is set once Prepare caches its results.
	remembers bool
}

// A Dependency is an entry of Chart.yaml. It has the same fields in both versions of Helm.
type Dependency = chart.Dependency

// A Release is what templates see as .Release and .Capabilities.
type Release struct {
	Name, Namespace string
	Upgrade         bool
	Revision        int
	KubeVersion     string
	APIVersions     []string
	// Defaults, if set, replace the values.yaml of the top chart.
	Defaults map[string]any
	// BuildMetadata, if set, replaces what follows a + in the version of the top chart.
	BuildMetadata string
}

// chartVersion returns the version that templates see, given the one in Chart.yaml.
func (r Release) chartVersion(written string) string {
	version, err := semver.NewVersion(written)
	if err != nil || r.BuildMetadata == "" {
		return written
	}
	return semver.New(version.Major(), version.Minor(), version.Patch(), version.Prerelease(), r.BuildMetadata).String()
}

// Prepared is a chart whose dependencies are resolved and whose values are merged. It can be rendered
// any number of times.
type Prepared struct {
	Values map[string]any
	// Enabled has the paths of the chart and its enabled subcharts, such as shop/charts/db.
	Enabled map[string]bool
	// MoreAPIs are added to .Capabilities.APIVersions. They must not change once a render has begun.
	MoreAPIs []string

	render func(in Input, moreAPIs []string) (Texts, error)
}

// Texts maps the full name of a file, such as shop/templates/a.yaml, to its source or its output.
type Texts = map[string]string

// An Input is what one render works on.
type Input struct {
	// Sources has the templates to render; all others are skipped. It may also replace the text of other files.
	Sources Texts
	// Values may be modified by the templates.
	Values map[string]any
	Lookup Lookup
	// OmitFiles leaves the files that are not in Sources out of .Files.
	OmitFiles bool
}

// Render runs Helm's engine.
func (p *Prepared) Render(in Input) (Texts, error) { return p.render(in, p.MoreAPIs) }

func clonePointees[T any](pointers []*T) []*T {
	clones := slices.Clone(pointers)
	for i, pointer := range pointers {
		clones[i] = new(*pointer)
	}
	return clones
}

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
