package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/operation"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// This file reads the inputs that describe the cluster, and are not themselves checked.

// installedCRDs returns the CRDs from --crds.
func (r *run) installedCRDs(ctx context.Context) (crds []map[string]any, err error) {
	for _, in := range r.CRDs {
		documents, err := r.documentsOf(ctx, in, nil)
		if err != nil {
			return nil, err
		}
		found := judge.CRDs(documents)
		if len(found) == 0 && in.Chart != "" {
			found = r.optionalCRDs(ctx, in.Chart)
		}
		crds = append(crds, found...)
	}
	if len(r.CRDs) > 0 && len(crds) == 0 {
		return nil, fmt.Errorf("%s holds no CustomResourceDefinition", r.CRDs[0])
	}
	return crds, nil
}

// optionalCRDs returns the CRDs of a chart that renders them only if a value enables them. It turns on each boolean
// that has "crd" in its key, one at a time, because some charts fail if two such values are true.
func (r *run) optionalCRDs(ctx context.Context, name string) []map[string]any {
	chart, _ := r.loadChart(name) // cannot fail: the chart is already cached
	release, err := chart.Release(nil, r.renderOptions(ctx))
	if err != nil {
		return nil
	}
	for key, value := range fieldpath.Walk(release.Values()) {
		if value != false || !strings.Contains(strings.ToLower(key.String()), "crd") {
			continue
		}
		documents, _ := r.documentsOf(ctx, Input{Chart: name}, release.UserValues.With(key, true))
		if crds := judge.CRDs(documents); len(crds) > 0 {
			return crds
		}
	}
	return nil
}

// installed returns the documents from --upgrade-from.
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
func (r *run) documentsOf(ctx context.Context, in Input, values *renderer.Values) ([]*renderer.Document, error) {
	documents, err := r.Cache.documents(r.Files, in)
	if err == nil && in.Chart != "" {
		documents, err = r.renderUnchecked(ctx, in.Chart, values)
	}
	if err != nil {
		return nil, err
	}
	if broken := slices.IndexFunc(documents, (*renderer.Document).Broken); broken >= 0 {
		return nil, finding.SyntaxError(documents[broken])
	}
	return documents, nil
}

// renderUnchecked renders a chart whose findings are not reported. With nil values, it skips the templates that fail.
func (r *run) renderUnchecked(ctx context.Context, name string, values *renderer.Values) ([]*renderer.Document, error) {
	chart, err := r.loadChart(name)
	var release *renderer.Release
	if err == nil {
		release, err = chart.Release(values, r.renderOptions(ctx))
	}
	if err != nil {
		// The error is not wrapped, so that it is not mistaken for a failure of the chart that is being checked.
		return nil, fmt.Errorf("%s: %s", name, err.Error())
	}
	output := release.Render()
	if values != nil && slices.ContainsFunc(output.Failures, operation.IsFatal) {
		return nil, fmt.Errorf("%s does not render with these values; run helm validate %s to see why", name, name)
	}
	return output.Documents, nil
}
