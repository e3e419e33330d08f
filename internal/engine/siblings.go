package engine

import (
	"slices"
	"strings"

	"helm-validate/internal/base/crdspec"
	"helm-validate/internal/base/once"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// A Sibling is another chart of the same run, with its values. A job may use the CRDs that it renders.
type Sibling struct {
	chart  string
	values []renderer.Layer
	// crds caches the CRDs that the sibling renders. It is not part of the Cache, because the same chart can be a
	// sibling several times, with different values.
	crds *once.PerKey[versions, []*renderer.Document]
}

// versions holds the settings of the requesting job that affect how a sibling renders.
type versions struct {
	helm       int
	kubernetes validate.KubeVersion
}

// NewSibling returns a sibling. It is rendered only if a job has a custom kind with no other CRD.
func NewSibling(chart string, values []renderer.Layer) Sibling {
	return Sibling{chart, values, new(once.PerKey[versions, []*renderer.Document])}
}

// siblingCRD returns the definition of a kind from the first sibling that has one, or nil.
func (r *run) siblingCRD(group, kind string) map[string]any {
	for _, sibling := range r.Siblings {
		if sibling.chart == r.Input.Chart {
			continue
		}
		key := versions{r.Helm, r.Cluster.Version.Value}
		for _, d := range sibling.crds.Get(key, func() []*renderer.Document { return r.crdsOf(sibling) }) {
			if !strings.Contains(d.Text, group) {
				continue // parsing a CRD is slow
			}
			if spec := crdspec.Read(d.Object()); spec.Group == group && spec.Kind == kind {
				return d.Object()
			}
		}
	}
	return nil
}

// crdsOf renders a sibling's CRDs. It ignores errors, which the sibling's own job reports.
func (r *run) crdsOf(sibling Sibling) []*renderer.Document {
	chart, err := renderer.LoadFS(r.Files, sibling.chart, r.Helm) // not cached, or all charts would stay in memory
	if err != nil || !chart.Index.MayHaveCRDs() {
		return nil
	}
	values, err := renderer.Merge(sibling.values, r.Helm)
	if err != nil {
		return nil
	}
	version := r.Cluster.Version.Value
	options := renderer.Options{
		KubeVersion: version.Full(), APIVersions: version.APIs(), SkipSchema: true, Watch: r.watchRender,
	}
	release, err := chart.Release(values, options)
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(release.Render().Documents, func(d *renderer.Document) bool { return !d.IsCRD() })
}
