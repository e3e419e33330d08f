package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// downgradeForOtherHelm turns an error into a warning if it does not occur with the Helm version in [Job.OtherHelm].
func (r *run) downgradeForOtherHelm(ctx context.Context, findings []finding.Finding, documents []*renderer.Document) {
	if r.OtherHelm == 0 || r.Input.Chart == "" || !slices.ContainsFunc(findings, finding.Finding.IsError) {
		return
	}
	job := r.Job
	job.Helm, job.OtherHelm = r.OtherHelm, 0
	job.Checks.Explore, job.Checks.Coverage = false, false
	job.Filter = Filter{}
	env := Env{Cache: r.Cache, Began: r.Began}
	sameText := func(a, b *renderer.Document) bool { return a.Text == b.Text }
	isOutsideObjects := func(f finding.Finding) bool { return f.IsError() && f.Resource.Kind == "" }
	if rendered, err := Render(job, env); err != nil ||
		slices.EqualFunc(rendered, documents, sameText) && !slices.ContainsFunc(findings, isOutsideObjects) {
		return // the same objects get the same verdict
	}
	other, err := Check(ctx, job, env)
	if err != nil {
		return
	}
	for i, f := range findings {
		isSame := func(g finding.Finding) bool { return g.IsError() && g.Rule == f.Rule }
		if f.IsError() && !slices.ContainsFunc(other.Findings, isSame) {
			findings[i].Severity = finding.Warning
			hint := fmt.Sprintf("%s; this passes if %s uses Helm %d", f.Hint, r.Operation.Applier().Name, job.Helm)
			findings[i].Hint = strings.TrimPrefix(hint, "; ")
		}
	}
}
