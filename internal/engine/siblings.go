package engine

import (
	"fmt"

	"helm-validate/internal/base/crdspec"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/once"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// A Sibling is another chart of the same run, with its values. A job may use the CRDs that it renders.
type Sibling struct {
	chart  string
	values []renderer.Layer
	// valuesHash is a hash of the text of values, so that siblings with the same values can share a render.
	valuesHash uint64
	// crds caches the sibling's CRDs for all jobs, even those that have a file system of their own.
	crds *once.PerKey[siblingKey, []map[string]any]
}

// A siblingKey holds all that affects how a sibling renders. The versions of Helm and Kubernetes come from the job
// that is looking for a CRD.
type siblingKey struct {
	chartKey
	values     uint64
	kubernetes validate.KubeVersion
}

// NewSibling returns a sibling. It is rendered only if a job has a custom kind with no other CRD.
func NewSibling(chart string, values []renderer.Layer) Sibling {
	var texts []any
	for _, layer := range values {
		if layer.File != nil {
			texts = append(texts, layer.Assign != nil, layer.File.Text)
		} else {
			texts = append(texts, fmt.Sprint(layer))
		}
	}
	return Sibling{chart, values, fieldpath.Hash(texts), new(once.PerKey[siblingKey, []map[string]any])}
}

// siblingCRD returns the definition of a kind from the first sibling that has one, or nil.
func (r *run) siblingCRD(group, kind string) map[string]any {
	for _, sibling := range r.Siblings {
		if sibling.chart == r.Input.Chart {
			continue
		}
		for _, crd := range r.cachedCRDs(sibling) {
			if fieldpath.As[string](crd, "spec", "group") == group && crdspec.Read(crd).Kind == kind {
				return crd
			}
		}
	}
	return nil
}

// cachedCRDs returns a sibling's CRDs, and renders the sibling only on the first call. Siblings with the same chart,
// values and file system share that render.
func (r *run) cachedCRDs(sibling Sibling) []map[string]any {
	key := siblingKey{chartKey{fileKey{name: sibling.chart}, r.Helm}, sibling.valuesHash, r.Cluster.Version.Value}
	return sibling.crds.Get(key, func() []map[string]any {
		key.files = r.Files
		return r.Cache.siblings.Get(key, func() []map[string]any { return r.crdsOf(sibling) })
	})
}

// crdsOf renders a sibling's CRDs. It ignores errors, which the sibling's own job reports.
func (r *run) crdsOf(sibling Sibling) []map[string]any {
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
	return judge.CRDs(release.Render().Documents)
}
