package engine

import (
	"context"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/engine/diagnose"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/operation"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// predictPostRendered takes the verdict from what the post-renderer makes of a release. Only
// the chart's own output can be traced to templates and values, though. So a problem that is
// there already is explained there, and the rest is put aside for addPostRendered.
func (r *run) predictPostRendered(ctx context.Context, c operation.Case) (judge.Result, error) {
	own, err := r.predict(ctx, c)
	if err != nil || slices.ContainsFunc(c.Documents, func(d *renderer.Document) bool { return d.Broken() || len(d.Duplicates()) > 0 }) {
		return own, err
	}
	documents, failure := r.PostRenderer.PostRender(c.Documents)
	if failure != nil {
		own.Failures = append(own.Failures, failure)
		return own, nil
	}
	c.Documents = documents
	final, err := r.predict(ctx, c)
	if err != nil {
		return own, err
	}
	remains := map[symptom]bool{}
	for _, p := range final.Problems {
		remains[symptomOf(p)] = true
	}
	own.Problems = slices.DeleteFunc(own.Problems, func(p judge.Problem) bool { return !remains[symptomOf(p)] })
	for _, p := range own.Problems {
		delete(remains, symptomOf(p))
	}
	own.Failures, final.Failures = final.Failures, nil
	r.postRendered = &postRendered{resources: resourcesOf(final), added: final}
	r.postRendered.added.Problems = slices.DeleteFunc(final.Problems, func(p judge.Problem) bool { return !remains[symptomOf(p)] })
	return own, nil
}

// A symptom is the same for a problem before and after patches, which may move list items.
type symptom struct{ resource, rule, field, text string }

func symptomOf(p judge.Problem) symptom {
	value, _ := p.Path.Get(p.Document.Object())
	text, _ := fieldpath.Text(value)
	return symptom{p.Document.String(), p.Rule, p.Path.Field(), text}
}

// postRendered is the verdict on a post-renderer's output.
type postRendered struct {
	resources []finding.Checked
	// added has the problems that the chart's own output has not.
	added judge.Result
}

func (r *run) addPostRendered(report *finding.Report) {
	if p := r.postRendered; p != nil {
		r.secrets.AddDocuments(p.added.Documents)
		report.Findings, report.Resources = append(report.Findings, diagnose.Findings(p.added)...), p.resources
	}
}
