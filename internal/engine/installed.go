package engine

import (
	"context"
	"fmt"
	"slices"

	"helm-validate/internal/engine/diagnose"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
)

// This file reads the inputs that describe the cluster, and are not themselves checked.

// installedCRDs returns those that the user says the cluster has.
func (r *run) installedCRDs(ctx context.Context) (crds []map[string]any, err error) {
	for _, in := range r.CRDs {
		documents, err := r.documentsOf(ctx, in, nil)
		if err != nil {
			return nil, err
		}
		crds = append(crds, judge.CRDs(documents)...)
	}
	if len(r.CRDs) > 0 && len(crds) == 0 {
		return nil, fmt.Errorf("%s holds no CustomResourceDefinition", r.CRDs[0])
	}
	return crds, nil
}

// installed returns the documents of the release as the user says that it is installed.
func (r *run) installed(ctx context.Context) (documents []*renderer.Document, err error) {
	for _, in := range r.Installed {
		var values *renderer.Values
		if in.Chart != "" && len(r.Input.Manifests) == 0 {
			if values, err = r.values(); err != nil {
				return nil, err
			}
		}
		more, err := r.documentsOf(ctx, in, values)
		if err != nil {
			return nil, err
		}
		documents = append(documents, more...)
	}
	if len(r.Installed) > 0 && len(documents) == 0 {
		return nil, fmt.Errorf("%s holds no resources", r.Installed[0])
	}
	return documents, nil
}

// documentsOf reads or renders an input.
func (r *run) documentsOf(ctx context.Context, in Input, values *renderer.Values) (documents []*renderer.Document, err error) {
	for _, name := range in.Manifests {
		m, err := r.Cache.manifest(r.Files, in, name)
		if err != nil {
			return nil, err
		}
		documents = append(documents, m.documents...)
	}
	if in.Chart != "" {
		if documents, err = r.renderOther(ctx, in.Chart, values); err != nil {
			return nil, err
		}
	}
	if broken := slices.IndexFunc(documents, (*renderer.Document).Broken); broken >= 0 {
		return nil, diagnose.Defect(documents[broken])
	}
	return documents, nil
}

func (r *run) renderOther(ctx context.Context, name string, values *renderer.Values) ([]*renderer.Document, error) {
	chart, err := r.Cache.chart(r.Files, name, r.Helm)
	var release *renderer.Release
	if err == nil {
		release, err = chart.Release(values, r.renderOptions(ctx))
	}
	if err != nil {
		// Not wrapped, or a failure would pass for one of the chart that is being checked.
		return nil, fmt.Errorf("%s: %s", name, err.Error())
	}
	output := release.Render()
	if values != nil && slices.ContainsFunc(output.Failures, func(f *renderer.Failure) bool { return !f.Warning() }) {
		return nil, fmt.Errorf("%s does not render with these values; helm validate %s says why", name, name)
	}
	return output.Documents, nil
}
