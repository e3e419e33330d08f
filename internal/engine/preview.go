package engine

import (
	"context"

	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/redact"
	"helm-validate/renderer"
)

// A Preview is a release that was rendered but not checked. Anything that is shown from it
// must go through the redactor.
type Preview struct {
	Release  *renderer.Release
	Redactor *redact.Redactor
}

// WithPreview renders a job's chart and returns what use returns for it. Cancellation and timeouts work as in
// [Check], and also apply to any renders that use starts. The error is a [*renderer.Failure] if Helm would
// refuse the chart or the values.
func WithPreview[Result any](ctx context.Context, job Job, env Env, use func(Preview) Result) (Result, error) {
	return supervise(ctx, job, env, func(r *run, ctx context.Context) (result Result, _ error) {
		chart, err := r.loadChart(r.Input.Chart)
		if err != nil {
			return result, err
		} else if _, err := r.prepare(ctx); err != nil {
			return result, err
		}
		release, err := r.release(chart, r.renderOptions(ctx))
		if err != nil {
			return result, err
		}
		redactor := r.redactor(judge.Result{Output: release.Render(), Release: release}, nil, true)
		return use(Preview{release, redactor}), nil
	})
}
