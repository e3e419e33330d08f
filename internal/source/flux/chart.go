package flux

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/registry"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// findChart sets a release's chart and adds its valuesFiles. If it cannot, it records a failure on the target.
func (c *cluster) findChart(t *deploy.Target, release *deploy.Release) (found bool) {
	spec, chartRef := t.Declared.Get("spec", "chart", "spec"), t.Declared.Get("spec", "chartRef")
	if spec.Exists() == chartRef.Exists() {
		t.Fail(rule.InvalidBuild, t.Declared.Get("spec"), t.Name+" must have either chart or chartRef", "")
		return false
	} else if spec.Exists() {
		c.checkSource(t, spec.Get("sourceRef"))
		return c.chartOf(t, release, spec, referenceIn(t, spec.Get("sourceRef")))
	}
	c.checkSource(t, chartRef)
	reference, at := referenceIn(t, chartRef), chartRef.Get("name")
	object := c.LookAround(t, reference)
	switch {
	case reference.Kind == "ExternalArtifact":
		c.addDigest(t)
		return c.localChart(t, release, reference, at.StandsFor(map[string]any{"chart": "."}))
	case !object.Exists():
		c.failMissingSource(t, reference, at)
		return false
	case reference.Kind == "HelmChart":
		source := referenceIn(t, object.Get("spec", "sourceRef"))
		source.Namespace = reference.Namespace
		return c.chartOf(t, release, object.Get("spec"), source)
	}
	release.Chart = deploy.Chart{At: at, Remote: c.artifactOf(object.Get("spec"))}
	c.addDigest(t)
	return true
}

// checkSource reports a reference to a chart's repository that the repository does not describe. Whatever installs
// Flux often makes the git and artifact sources, so those are not reported.
func (c *cluster) checkSource(t *deploy.Target, entry placed.Value) {
	source, at := referenceIn(t, entry), entry.Get("name")
	if !c.IsCompared || !slices.Contains([]string{"HelmRepository", "HelmChart", "OCIRepository"}, source.Kind) ||
		deploy.IsUnknown(source.Namespace+source.Name) || c.LookAround(t, source).Exists() {
		return
	}
	anywhere := deploy.Reference{Kind: source.Kind, Name: source.Name}
	if entry.Get("namespace").Exists() && c.LookAround(t, anywhere).Exists() {
		at = entry.Get("namespace")
	}
	message := fmt.Sprintf("the repository has no %s %s, so %s cannot get its chart",
		source.Kind, path.Join(source.Namespace, source.Name), t.Name)
	t.Report(rule.UnmatchedName, at, message, c.Suggest(source))
}

// someRevision is a placeholder for the first 12 digits of a commit or a digest.
const someRevision = "0123456789ab"

// addDigest adds the digest of an artifact to the chart's version, as helm-controller does.
func (c *cluster) addDigest(t *deploy.Target) {
	if !c.controllerOf(t.Declared).ignoresDigests {
		t.Operation.BuildMetadata = someRevision
	}
}

// buildMetadata returns what source-controller adds to the version of a HelmChart, so that it changes with the commit
// or with the values files. The 1 stands for the HelmChart's generation.
func buildMetadata(spec placed.Value, source deploy.Reference) string {
	var parts []string
	if spec.Text("reconcileStrategy") == "Revision" && source.Kind != "HelmRepository" {
		parts = append(parts, someRevision)
	}
	if spec.Items("valuesFiles") != nil {
		parts = append(parts, "1")
	}
	return strings.Join(parts, ".")
}

// artifactOf returns the chart that the spec of an OCIRepository selects.
func (c *cluster) artifactOf(spec placed.Value) deploy.Remote {
	url, ref := strings.TrimRight(spec.Text("url"), "/"), spec.Get("ref")
	chart := deploy.Remote{
		URL:        strings.TrimSuffix(url, "/"+path.Base(url)),
		Name:       path.Base(url),
		PlainHTTP:  spec.Is("insecure"),
		CachedOnly: c.IsFetched(spec.Get("url")),
		Version:    cmp.Or(ref.Text("digest"), ref.Text("semver"), ref.Text("tag"), "latest"),
		Selection:  deploy.ByTag,
	}
	if ref.Text("digest") == "" && ref.Text("semver") != "" {
		chart.Selection, chart.TagFilter = deploy.ByTagRange, ref.Text("semverFilter")
		if spec.Text("layerSelector", "mediaType") == registry.ChartLayerMediaType {
			chart.Selection = deploy.ByChartTagRange
		}
	}
	return chart
}

func (c *cluster) failMissingSource(t *deploy.Target, source deploy.Reference, at placed.Value) {
	message := fmt.Sprintf("%s was not checked: no manifest in the repository makes the %s", t.Name, source)
	t.Fail(rule.UncheckedSource, at, message, c.Suggest(source))
}

// chartOf is findChart for the spec of a HelmChart, whether inline or a separate object.
func (c *cluster) chartOf(t *deploy.Target, release *deploy.Release, spec placed.Value, source deploy.Reference) bool {
	t.Operation.BuildMetadata = buildMetadata(spec, source)
	if source.Kind != "HelmRepository" {
		return c.localChart(t, release, source, spec)
	}
	repository := c.LookAround(t, source).Get("spec")
	if !repository.Exists() {
		t.Fail(rule.UncheckedChart, spec.Get("chart"),
			fmt.Sprintf("%s was not checked: the chart %s is in the %s, which is not known",
				t.Name, spec.Text("chart"), source), c.Suggest(source))
		return false
	}
	release.Chart = deploy.Chart{At: spec.Get("chart"), Remote: deploy.Remote{
		URL:        strings.TrimRight(repository.Text("url"), "/"),
		Name:       spec.Text("chart"),
		Version:    spec.Text("version"),
		PlainHTTP:  repository.Is("insecure"),
		CachedOnly: c.IsFetched(repository.Get("url")),
	}}
	for _, file := range valuesFiles(release, spec, "values.yaml") {
		release.Layers = append(release.Layers,
			deploy.Layer{InChart: file, Optional: spec.Is("ignoreMissingValuesFiles")})
	}
	return true
}

func (c *cluster) localChart(
	t *deploy.Target, release *deploy.Release, source deploy.Reference, spec placed.Value,
) (found bool) {
	chart, isHere := c.locate(t, source, spec.Text("chart"), spec.Get("chart"))
	if !isHere {
		return false
	} else if c.IsFolder(chart.path) && !c.IsChart(chart.path) {
		t.Failf(chart.failureRule(), spec.Get("chart"),
			"%s names %s, which has no Chart.yaml", t.Name, spec.Text("chart"))
		return false
	} else if c.IsFolder(chart.path) && chart.hides(path.Join(chart.path, "Chart.yaml")) {
		chart.failHidden(t, spec.Get("chart"))
		return false
	}
	t.Folder = chart.path
	release.Chart = deploy.Chart{Path: chart.path, At: spec.Get("chart")}
	for _, entry := range valuesFiles(release, spec, path.Join(spec.Text("chart"), "values.yaml")) {
		reported := t
		if spec.Is("ignoreMissingValuesFiles") {
			reported = t.Parent.Child(t.Declared) // a throwaway target, so that the failure is not reported
		}
		if file, isHere := c.locate(reported, source, entry.Text(), entry); isHere {
			content, err := c.File(file.path)
			if err != nil {
				t.Fail(rule.InvalidBuild, entry, err.Error(), "")
			}
			t.Files = append(t.Files, file.path)
			release.Layers = append(release.Layers, deploy.ValuesIn(content))
		}
	}
	return !t.Incomplete
}

// valuesFiles returns the entries of valuesFiles that override the chart's defaults. own is the path of the chart's
// values.yaml. If the list does not start with that file, Flux discards the defaults, so valuesFiles adds a layer to
// the release that does the same.
func valuesFiles(release *deploy.Release, spec placed.Value, own string) []placed.Value {
	files := spec.Items("valuesFiles")
	if len(files) > 0 && path.Clean(files[0].Text()) == own {
		return files[1:]
	} else if len(files) > 0 {
		release.Layers = append(release.Layers, deploy.Layer{DropsDefaults: true})
	}
	return files
}
