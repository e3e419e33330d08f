package engine

import (
	"context"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/renderer"
)

// A Sibling is another chart of the same run. The CRDs that it brings serve the job too.
type Sibling struct {
	Chart  string
	Values func() ([]renderer.Layer, error)
}

// siblingCRD returns the definition of a kind from the first sibling that has one, or nil.
func (r *run) siblingCRD(ctx context.Context, group, kind string) map[string]any {
	for _, sibling := range r.Siblings {
		if sibling.Chart == r.Input.Chart {
			continue
		}
		crds, _ := r.Cache.chartCRDs.Do(chartKey{sibling.Chart, r.Helm}, func() ([]*renderer.Document, error) {
			return r.crdsOf(ctx, sibling) // a chart that fails is reported by its own job
		})
		for _, d := range crds {
			if !strings.Contains(d.Text, group) {
				continue // a CRD takes long to parse
			}
			if crd := d.Object(); fieldpath.As[string](crd, "spec", "group") == group && fieldpath.As[string](crd, "spec", "names", "kind") == kind {
				return crd
			}
		}
	}
	return nil
}

func (r *run) crdsOf(ctx context.Context, sibling Sibling) (crds []*renderer.Document, err error) {
	chart, err := renderer.LoadFS(r.Files, sibling.Chart, r.Helm) // the cache would hold all charts at once
	if err != nil || !chart.MayHaveCRDs() {
		return nil, err
	}
	layers, err := sibling.Values()
	if err != nil {
		return nil, err
	}
	values, err := renderer.Merge(layers, r.Helm)
	if err != nil {
		return nil, err
	}
	release, err := chart.Release(values, r.renderOptions(ctx))
	if err != nil {
		return nil, err
	}
	for _, d := range release.Render().Documents {
		if d.IsCRD() {
			crds = append(crds, d)
		}
	}
	return crds, nil
}
