package kustomize

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"helm-validate/internal/applier"
	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

// kustomize runs the helm program for each entry of helmCharts. Here the chart is rendered in process, and its
// objects are given to kustomize as resources. The chart also becomes a target of its own, so that its mistakes are
// traced to templates and values like those of any release. The rest of the build is that target's post-renderer.

// An inflation is an entry of helmCharts with the objects that it renders.
type inflation struct {
	folder string
	target *deploy.Target
	// files are the paths under which kustomize reads the objects, in the same order.
	files   []string
	objects []placed.Value
	// isShared is set if the build includes the entry's kustomization more than once.
	isShared bool
	// hasSkipped is set if the chart renders documents that the entry leaves out, such as tests.
	hasSkipped bool
}

// takeCharts moves the entries of helmCharts from a layer's kustomization to the layer.
func (b *build) takeCharts(l *layer) {
	l.keep("helmCharts", func(entry placed.Value) bool {
		if b.target.Operation.By == applier.FluxKustomize {
			b.refuse(entry, "Flux does not run Helm for helmCharts", "use a HelmRelease")
		} else if release := b.releaseOf(l, entry); release != nil {
			l.charts = append(l.charts, chartEntry{entry, release})
		}
		return false
	})
}

// A chartEntry is an entry of helmCharts, and the release that it describes.
type chartEntry struct {
	placed.Value
	release *deploy.Release
}

// releaseOf returns the release of an entry, or nil if its chart does not exist.
func (b *build) releaseOf(l *layer, entry placed.Value) *deploy.Release {
	name, repo := entry.Get("name"), entry.Get("repo")
	home := cmp.Or(l.kustomization.Text("helmGlobals", "chartHome"), types.HelmDefaultHome)
	if repo.Text() != "" && entry.Text("version") != "" {
		home = path.Join(home, name.Text()+"-"+entry.Text("version"))
	}
	home = path.Join(home, name.Text())
	release := &deploy.Release{
		Chart:       deploy.Chart{At: name},
		KubeVersion: entry.Text("kubeVersion"),
		APIVersions: entry.Texts("apiVersions"),
	}
	switch local, err := b.Repository.Resolve(l.folder, home); {
	case name.Text() == "":
		b.refuse(entry, "this entry of helmCharts has no name", "")
		return nil
	case err == nil && b.Repository.IsChart(local):
		release.Chart.Path = local
	case repo.Text() != "":
		release.Chart.Remote = deploy.Remote{
			URL:        strings.TrimRight(repo.Text(), "/"),
			Name:       name.Text(),
			Version:    entry.Text("version"),
			CachedOnly: b.Repository.IsFetched(repo),
		}
	case errors.Is(err, deploy.ErrOutside):
		b.leaveOut(name, fmt.Sprintf("the chart %s was not checked: %s %v", name.Text(), home, err))
		return nil
	default:
		b.refuse(name, fmt.Sprintf("there is no chart at %s, and the entry has no repo", home),
			b.Repository.DidYouMean(l.folder, home))
		return nil
	}
	values := valuesReader{b, l.folder, home, release.Chart}
	release.Layers = values.layers(entry)
	return release
}

// inflate renders the charts of a layer and of all that it includes. A chart that names no namespace gets that of
// the nearest kustomization that has one.
func (b *build) inflate(l *layer, namespace string) {
	namespace = cmp.Or(l.kustomization.Text("namespace"), namespace)
	for _, inner := range slices.Concat(l.bases, l.components) {
		b.inflate(inner, namespace)
	}
	isRepeat := false
	for _, chart := range b.inflations {
		if chart.folder == l.folder {
			chart.isShared, isRepeat = true, true
		}
	}
	if isRepeat {
		return
	}
	for _, entry := range l.charts {
		chart := &inflation{folder: l.folder, target: b.chartTarget(entry, namespace)}
		documents, complete := b.Repository.Render(chart.target)
		chart.setObjects(documents, len(b.inflations))
		if !complete || slices.ContainsFunc(documents, (*renderer.Document).Broken) {
			b.lacksParts = true // the chart's own target says why
			b.target.Incomplete = true
		}
		b.inflations = append(b.inflations, chart)
		b.target.Parts = append(b.target.Parts, chart.target)
	}
}

func (b *build) chartTarget(entry chartEntry, namespace string) *deploy.Target {
	t := b.target.Child(entry.Value)
	t.Name = fmt.Sprintf("chart %s of %s", cmp.Or(entry.Text("releaseName"), entry.Text("name")), b.target.Name)
	t.Release = entry.release
	t.Folder = entry.release.Chart.Path
	t.Files = slices.Clone(b.target.Files)
	t.Helm = b.target.Helm
	t.Operation = b.target.Operation
	t.Operation.By = cmp.Or(t.Operation.By, applier.Kustomize)
	t.Operation.Release = entry.Text("releaseName")
	t.Operation.Namespace = cmp.Or(entry.Text("namespace"), namespace, t.Operation.Namespace)
	t.Operation.SkipCRDs = !entry.Is("includeCRDs")
	t.Operation.NoHooks = entry.Is("skipHooks")
	return t
}

// setObjects keeps the documents that helm template would print. index is the chart's position in the build.
func (c *inflation) setObjects(documents []*renderer.Document, index int) {
	c.files, c.objects = nil, nil
	entry := c.target.Declared
	for _, d := range documents {
		if d.Broken() || d.InCRDsFolder() && !entry.Is("includeCRDs") {
			continue
		}
		hooks := annotation.Hooks(d.Object())
		isTest := slices.Contains(hooks, "test") || slices.Contains(hooks, "test-success")
		if hooks != nil && entry.Is("skipHooks") || isTest && entry.Is("skipTests") {
			continue
		}
		c.files = append(c.files, path.Join(c.folder, fmt.Sprintf("<chart %d, object %d>", index+1, len(c.files)+1)))
		c.objects = append(c.objects, placed.Of(d))
	}
	c.hasSkipped = len(c.objects) < len(documents)
}

// inflated returns the rendered object that kustomize reads under a path, and its chart. The chart is nil if the path
// is not one of inflation.files.
func (b *build) inflated(file string) (*inflation, placed.Value) {
	for _, chart := range b.inflations {
		if i := slices.Index(chart.files, file); i >= 0 {
			return chart, chart.objects[i]
		}
	}
	return nil, placed.Value{}
}

// ownerOf returns the target that a built object belongs to.
func (b *build) ownerOf(o *builtObject) *deploy.Target {
	if chart, _ := b.inflated(o.origin.file); chart != nil {
		return chart.target
	}
	return b.target
}

// text returns one of a chart's objects as kustomize reads it.
func (c *inflation) text(file string, object placed.Value) ([]byte, error) {
	data := fieldpath.New(originKey).With(object.Data, file)
	// The annotation keeps kustomize from changing the namespace. It is left off for a chart that the build includes
	// several times: the chart is rendered only once here, so only the namespace change makes its copies distinct.
	if !c.isShared && isMapOrNil(object.Get("metadata", "annotations").Data) {
		data = fieldpath.New("metadata", "annotations", konfig.HelmGeneratedAnnotation).With(data, "true")
	}
	return json.Marshal(data)
}

// withInflated adds the objects of a layer's charts to the resources of its kustomization.
func (b *build) withInflated(l *layer, kustomization any) any {
	resources := slices.Clone(fieldpath.As[[]any](kustomization, "resources"))
	listed := len(resources)
	for _, chart := range b.inflations {
		for i := 0; chart.folder == l.folder && i < len(chart.files); i++ {
			resources = append(resources, path.Base(chart.files[i]))
		}
	}
	if len(resources) == listed {
		return kustomization
	}
	return fieldpath.New("resources").With(kustomization, resources)
}

// addPostRenderers sets a post-renderer, which runs the rest of the build, on each chart whose objects the build
// changed. A chart with no objects gets none, because either the chart or the build has failed.
func (b *build) addPostRenderers() {
	for i, chart := range b.inflations {
		isSame := func(a, b placed.Value) bool { return reflect.DeepEqual(a.Data, b.Data) }
		isChanged := chart.hasSkipped || !slices.EqualFunc(chart.objects, chart.target.Objects, isSame)
		if isChanged && chart.target.Objects != nil {
			chart.target.Release.PostRenderer = postRenderer{b, i}
		}
	}
}

// A postRenderer runs a build again with newly rendered output for one of its charts, since a job may render the chart
// for another version of Kubernetes.
type postRenderer struct {
	*build
	index int
}

// PostRender implements [engine.PostRenderer].
func (p postRenderer) PostRender(documents []*renderer.Document) (result []*renderer.Document, _ *renderer.Failure) {
	again, chart := *p.build, *p.inflations[p.index]
	chart.setObjects(documents, p.index)
	again.inflations = slices.Clone(p.inflations)
	again.inflations[p.index] = &chart
	built, err := again.run()
	if err != nil {
		return nil, deploy.Failure(rule.InvalidBuild, chart.target.Declared, "kustomize fails: "+reason(err), "")
	}
	for _, o := range built {
		if from, _ := again.inflated(o.origin.file); from == &chart && o.Exists() {
			result = append(result, again.trace(o).Documents()...)
		}
	}
	return result, nil
}
