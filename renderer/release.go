package renderer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"helm.sh/helm/v3/pkg/chartutil"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/chartindex"
	"helm-validate/internal/helmsdk"
)

// Options describe the release and the cluster, which templates see as .Release and .Capabilities, and how to render.
type Options struct {
	// Name and Namespace default to release-name and default.
	Name, Namespace string
	Upgrade         bool
	// Revision defaults to 1, or to 2 for an upgrade.
	Revision int
	// BuildMetadata, if set, replaces what follows a + in the version of the top chart.
	BuildMetadata string
	// KubeVersion is a full version, such as v1.34.3. APIVersions is the complete .Capabilities.APIVersions.
	KubeVersion string
	APIVersions []string
	// OwnAPIs adds the kinds defined in crds/ to APIVersions, as if Helm had already installed those CRDs.
	OwnAPIs bool
	// ExactVersion keeps a suffix such as -eks-1 when KubeVersion is compared with the chart's kubeVersion. helm
	// install keeps the suffix, and helm template drops it.
	ExactVersion bool
	// Lookup implements the template function lookup. If it is nil, lookup finds nothing.
	Lookup func(apiVersion, kind, namespace, name string) (map[string]any, error)

	// SkipSchema skips the check against values.schema.json. FetchSchemas downloads that schema's remote $refs.
	SkipSchema, FetchSchemas bool
	// CheckOnly says that the output is never installed. Generated certificates then get elliptic-curve keys, which
	// are much faster to make than RSA keys, and .Files may be empty if no template reads it.
	CheckOnly bool

	// Watch, if set, is called when a run of Helm's engine begins. The function that it returns is called
	// when the run ends.
	Watch func() (done func())
	// Background, if set, is given work that makes later calls faster. It may run the work on
	// another goroutine, or skip it.
	Background func(work func())
}

func (o Options) revision() int {
	if o.Upgrade {
		return cmp.Or(o.Revision, 2)
	}
	return cmp.Or(o.Revision, 1)
}

// A Release is a chart with its values, ready to render. It is safe for concurrent use.
type Release struct {
	// Index is the loaded chart. UserValues and Options are what the release was made with.
	Index      *chartindex.Index
	UserValues *Values
	Options    Options
	// Enabled holds the paths of the top chart and of the subcharts that the values enable, such as shop/charts/db.
	Enabled map[string]bool
	// Mentions returns the keys of the values that templates can read, or nil if those keys cannot be determined. The
	// first call costs about as much as a render.
	Mentions func() *flow.Key

	prepared *helmsdk.Prepared
	crds     func() []*Document

	// hasAdopted is set once [Release.Adopt] has been called.
	hasAdopted atomic.Bool
	// hasFailed is set once a render has failed.
	hasFailed atomic.Bool
	// parseError is set once a render has hit a syntax error. After that, parsable returns the files that do parse.
	parseError atomic.Pointer[error]
	parsable   func() parseResult

	// copies returns the cached result of findCopies.
	copies func() map[string]string
	// endlessTexts returns the values and files that pass themselves to tpl without end.
	endlessTexts func() []*tplText
	// mayReadFiles returns the cached result of findFileReads.
	mayReadFiles func() bool

	mutex  sync.Mutex
	traced map[string]*tracedFile
}

// An Output is the result of a render.
type Output struct {
	// Documents has the documents in crds/, followed by those of the templates, including hooks and tests.
	Documents []*Document
	// Failures are the reasons why Helm would refuse the chart. Documents still has the output of the
	// templates that did render.
	Failures []*Failure
}

// Release merges the values with the chart's defaults, and decides which subcharts are enabled. values may be
// nil. The error is a [*Failure].
func (c *Chart) Release(values *Values, options Options) (*Release, error) {
	if failure := c.checkDependencies(); failure != nil {
		return nil, failure
	}
	for u := range c.Index.Top.All {
		if err := checkNesting(u.Defaults.File, u.Defaults.Values); err != nil {
			return nil, err
		}
	}
	if options.Background != nil && !options.SkipSchema && !options.FetchSchemas {
		options.Background(c.Index.CompileSchemas) // this can take as long as merging and rendering together
	}
	values = values.orEmpty()
	r := &Release{Index: c.Index, UserValues: values, Options: options, traced: map[string]*tracedFile{}}
	r.copies = sync.OnceValue(r.findCopies)
	r.parsable = sync.OnceValue(r.findSyntaxErrors)
	r.endlessTexts = sync.OnceValue(r.findEndless)
	r.mayReadFiles = sync.OnceValue(r.findFileReads)
	r.crds = sync.OnceValue(r.readCRDs)
	r.Mentions = sync.OnceValue(func() *flow.Key { return r.Index.Mentions(values.Merged) })
	var err error
	r.prepared, err = c.Index.Top.Loaded.Prepare(values.Merged, helmsdk.Release{
		Name: cmp.Or(options.Name, "release-name"), Namespace: cmp.Or(options.Namespace, "default"),
		Upgrade: options.Upgrade, Revision: options.revision(), Defaults: values.Defaults.Values,
		KubeVersion: options.KubeVersion, APIVersions: options.APIVersions, BuildMetadata: options.BuildMetadata,
	})
	if err != nil {
		return nil, c.mergeFailure(err)
	}
	r.Enabled = r.prepared.Enabled
	if options.OwnAPIs && c.Index.ReadsAPIs() {
		r.prepared.MoreAPIs = r.ownAPIs()
	}
	return r, nil
}

// Values returns .Values of the top chart. The caller must not change them.
func (r *Release) Values() map[string]any { return r.prepared.Values }

// Render runs Helm's engine on the unmodified templates, and checks the values against values.schema.json.
func (r *Release) Render() Output {
	var crds []*Document
	var failures []*Failure
	var output Output
	parallel.Do(func() {
		if rendered, err := r.render(r.failFast(r.sources()), r.Values()); err == nil {
			output.Documents = r.documents(rendered)
		} else {
			output = r.renderPastFailures(err)
		}
	}, func() {
		failures, crds = slices.Concat(r.checkKubeVersion(), r.checkValues()), r.CRDs()
		r.Index.FilesSize() // computed here, while the other goroutine renders
	})
	return Output{append(crds, output.Documents...), append(failures, output.Failures...)}
}

func (r *Release) render(sources map[string]string, values map[string]any) (map[string]string, error) {
	return r.runEngine(sources, clone(values), r.Options.Lookup)
}

// runEngine runs Helm's engine. Every render goes through this method. The templates may modify the values map.
func (r *Release) runEngine(
	sources map[string]string, values map[string]any, lookup helmsdk.Lookup,
) (map[string]string, error) {
	guarded := r.endlessTexts()
	if r.Options.Watch != nil {
		defer r.Options.Watch()()
	}
	in := helmsdk.Input{Values: values, Lookup: lookup, OmitFiles: !r.needsFiles(sources)}
	in.Sources = r.withQuickFunctions(r.withoutCopies(sources))
	if len(guarded) > 0 {
		return r.runGuarded(guarded, in)
	}
	return r.prepared.Render(in)
}

func (r *Release) sources() map[string]string {
	sources := map[string]string{}
	for name, t := range r.Index.Templates {
		if r.Enabled[t.Component.Path] {
			sources[name] = t.Text
		}
	}
	return sources
}

func (r *Release) documents(rendered map[string]string) []*Document {
	return slices.Concat(parallel.Map(slices.Sorted(maps.Keys(rendered)), func(name string) []*Document {
		return r.documentsOf(name, rendered[name])
	})...)
}

func (r *Release) documentsOf(template, output string) []*Document {
	if strings.HasSuffix(template, "NOTES.txt") {
		return nil
	}
	documents := slices.Concat(parallel.Map(textfile.SplitRendered(output), readPart)...)
	for i, d := range documents {
		d.Template = template
		d.release = r
		d.number = i
	}
	return documents
}

func (r *Release) checkKubeVersion() []*Failure {
	wanted := r.Index.Top.Loaded.KubeVersion
	version, _, hasSuffix := strings.Cut(r.Options.KubeVersion, "-")
	hint := "pass the cluster's version with --kube-version"
	if r.Options.ExactVersion {
		hint = ""
		if hasSuffix && chartutil.IsCompatibleRange(wanted, version) {
			hint = "the suffix makes it a pre-release, which only matches a range that has -0, as in >=1.25.0-0"
		}
		version = r.Options.KubeVersion
	}
	if wanted == "" || chartutil.IsCompatibleRange(wanted, version) {
		return nil
	}
	return []*Failure{chartFailure(r.Index, fieldpath.New("kubeVersion"),
		fmt.Sprintf("the chart needs Kubernetes %s, not %s", wanted, version), hint)}
}

// RenderSources renders the given template texts, by name, in place of the chart's own. A template's calls of lookup
// go to the answer function first, and to [Options.Lookup] if answer returns nil.
func (r *Release) RenderSources(
	sources map[string]string, values map[string]any, answer func(apiVersion string) map[string]any,
) ([]*Document, error) {
	rendered, err := r.runEngine(sources, clone(values), r.lookupAfter(answer))
	return r.documents(rendered), err
}

// lookupAfter returns a lookup function that tries answer before [Options.Lookup]. Templates that we have rewritten
// call our code through lookup, since Helm 3's engine accepts no additional functions.
func (r *Release) lookupAfter(answer func(apiVersion string) map[string]any) helmsdk.Lookup {
	return func(apiVersion, kind, namespace, name string) (map[string]any, error) {
		if object := answer(apiVersion); object != nil || r.Options.Lookup == nil {
			return object, nil
		}
		return r.Options.Lookup(apiVersion, kind, namespace, name)
	}
}
