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

// Look renders a job's chart and passes the result to the callback look. Cancellation and timeouts work as in
// [Check], and also apply to any renders that the callback starts. The error is a [*renderer.Failure] if Helm would
// refuse the chart or the values.
func Look[Result any](ctx context.Context, job Job, env Env, look func(Preview) Result) (Result, error) {
	return supervise(ctx, job, env, func(r *run, ctx context.Context) (result Result, _ error) {
		preview, err := r.preview(ctx)
		if err != nil {
			return result, err
		}
		return look(preview), nil
	})
}

func (r *run) preview(ctx context.Context) (Preview, error) {
	chart, err := r.Cache.chart(r.Files, r.Input.Chart, r.Helm)
	if err != nil {
		return Preview{}, err
	} else if _, err := r.prepare(ctx); err != nil {
		return Preview{}, err
	}
	release, err := r.release(chart, r.renderOptions(ctx))
	if err != nil {
		return Preview{}, err
	}
	result := judge.Result{Output: release.Render(), Release: release}
	return Preview{release, r.redactor(result, nil, true)}, nil
}
