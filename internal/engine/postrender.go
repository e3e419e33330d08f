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

// predictPostRendered checks the output of the job's post-renderer, such as the patches of a HelmRelease. Only
// the chart's own output can be traced to templates and values. So a problem that both outputs have is reported
// for the chart's output, and the other problems are saved for addPostRendered.
func (r *run) predictPostRendered(ctx context.Context, c operation.Case) (judge.Result, error) {
	own, err := r.predict(ctx, c)
	isUnreadable := func(d *renderer.Document) bool { return d.Broken() || len(d.Duplicates()) > 0 }
	if err != nil || slices.ContainsFunc(c.Documents, isUnreadable) {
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
	remains := map[problemKey]bool{}
	for _, p := range final.Problems {
		remains[keyOf(p)] = true
	}
	isAbsent := func(p judge.Problem) bool { return !remains[keyOf(p)] }
	own.Problems = slices.DeleteFunc(own.Problems, isAbsent)
	for _, p := range own.Problems {
		delete(remains, keyOf(p))
	}
	own.Failures, final.Failures = final.Failures, nil
	r.postRendered = &postRendered{resources: resourcesOf(final), added: final}
	r.postRendered.added.Problems = slices.DeleteFunc(final.Problems, isAbsent)
	return own, nil
}

// A problemKey identifies a problem both before and after patches, which may move list items.
type problemKey struct{ resource, rule, field, text string }

func keyOf(p judge.Problem) problemKey {
	value, _ := p.Path.Get(p.Document.Object())
	text, _ := fieldpath.Text(value)
	return problemKey{p.Document.String(), p.Rule, p.Path.Field(), text}
}

// postRendered holds the result of checking a post-renderer's output.
type postRendered struct {
	resources []finding.CheckedResource
	// added holds the problems that the chart's own output does not have.
	added judge.Result
}

// addPostRendered adds the findings that only the post-renderer's output has to a report.
func (r *run) addPostRendered(report *finding.Report) {
	if p := r.postRendered; p != nil {
		r.secrets.AddDocuments(p.added.Documents)
		report.Findings = append(report.Findings, diagnose.Findings(p.added)...)
		report.Resources = p.resources
	}
}
