// Package engine is the one path from a job to its findings: render, judge, foretell the
// operation, diagnose, and then filter, merge and redact. It prints nothing and never exits.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"helm-validate/internal/base/panics"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/engine/operation"
	"helm-validate/internal/engine/pitfall"
	"helm-validate/internal/engine/redact"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// A TimeoutError says that a render took longer than the job allows.
type TimeoutError struct{ Limit time.Duration }

func (e TimeoutError) Error() string {
	return fmt.Sprintf("gave up after %s: a template may loop or call itself without end; --timeout allows more", e.Limit)
}

// A SettingsError comes of what the user has said of the cluster, and not of a job's own input.
type SettingsError struct{ error }

func (e SettingsError) Unwrap() error { return e.error }

// ErrInterrupted is the cause with which a front end ends a context at the user's wish.
var ErrInterrupted = errors.New("interrupted")

// Check returns what is wrong with a job. An error means that it could not tell, and is a
// [*panics.Error] for a fault of our own.
//
// Check returns as soon as the context ends or a render times out. Helm's engine cannot be
// stopped, though: a render that has begun goes on in the background. An exploration that is
// interrupted ends its renders, and returns what it has found beside [ErrInterrupted].
func Check(ctx context.Context, job Job, env Env) (finding.Report, error) {
	return supervise(ctx, job, env, (*run).check)
}

// errFinished ends the context of a job that was not given up. Its documents may still be traced.
var errFinished = errors.New("the job has finished")

func supervise[Result any](
	ctx context.Context, job Job, env Env, work func(*run, context.Context) (Result, error),
) (Result, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(errFinished)
	r := newRun(job, env, cancel, func() error { return context.Cause(ctx) })
	defer r.background.Stop()
	var result, nothing Result
	done := make(chan error, 1)
	ended := func() {}
	if env.Began != nil {
		ended = env.Began()
	}
	go func() {
		defer ended()
		var err error
		if caught := panics.Catch(func() { result, err = work(r, ctx) }); caught != nil {
			err = caught
		}
		done <- err
	}()
	select {
	case err := <-done:
		if ctx.Err() == nil || r.windsDown() {
			return result, cmp.Or(err, context.Cause(ctx))
		}
	case <-ctx.Done():
		if r.windsDown() {
			err := <-done
			return result, cmp.Or(err, ErrInterrupted)
		}
	}
	return nothing, context.Cause(ctx)
}

// A run is the state of one job as it is checked.
type run struct {
	Job
	Env
	abort     context.CancelCauseFunc
	aborted   func() error
	exploring atomic.Bool
	plan      operation.Plan
	// options are those that the release was made with.
	options renderer.Options
	// values are those of the job, merged once.
	values func() (*renderer.Values, error)

	// helmFails is set in a post-renderer if Helm would fail by itself.
	helmFails bool

	// postRendered is nil unless the job's post-renderer has run.
	postRendered *postRendered

	// failures are those that belong to no release, such as an empty file.
	failures []*renderer.Failure
	// linted waits for what Helm's own rules say of the chart. It is nil if they do not run.
	linted func() ([]finding.Finding, error)
	// pitfalls is set once the review of the values has begun.
	pitfalls pitfall.Review

	notes   []finding.Note
	secrets redact.Secrets
	panics  panics.Log
	// background prepares results that later steps need. It is stopped before Check returns.
	background parallel.Background
}

func newRun(job Job, env Env, abort context.CancelCauseFunc, aborted func() error) *run {
	r := &run{Job: job, Env: env, abort: abort, aborted: aborted, failures: slices.Clone(job.Failures)}
	r.Cache = cmp.Or(env.Cache, &Cache{})
	r.values = sync.OnceValues(func() (*renderer.Values, error) { return renderer.Merge(job.Values, job.Helm) })
	return r
}

func (r *run) check(ctx context.Context) (finding.Report, error) {
	judgeInput := r.judgeChart
	if len(r.Input.Manifests) > 0 || r.Input.Chart == "" {
		judgeInput = r.judgeManifests
	}
	result, err := judgeInput(ctx)
	if failure, refused := errors.AsType[*renderer.Failure](err); refused && len(r.Input.Manifests) == 0 {
		r.failures = append(r.failures, failure)
	} else if err != nil {
		return finding.Report{}, err
	}
	result.Checker.OtherValues = r.otherValues(r.OtherValues)
	if err := ctx.Err(); err != nil {
		return finding.Report{}, err
	}
	report := r.report(ctx, result)
	report.HelmFails = r.helmFails || slices.ContainsFunc(r.failures, func(f *renderer.Failure) bool { return !f.Warning() })
	return report, nil
}

// windsDown reports whether the job was interrupted with findings in hand, which are worth the wait.
func (r *run) windsDown() bool { return r.exploring.Load() && errors.Is(r.aborted(), ErrInterrupted) }

// watchRender ends the job if the render that now begins takes too long. In a job that was given
// up, it unwinds the step that asks for the render, whose result nobody waits for.
func (r *run) watchRender() (done func()) {
	if err := r.aborted(); err != nil && !errors.Is(err, errFinished) && !r.windsDown() {
		panics.Abort(err)
	} else if r.Timeout == 0 {
		return func() {}
	}
	timer := time.AfterFunc(r.Timeout, func() { r.abort(TimeoutError{r.Timeout}) })
	return func() { timer.Stop() }
}

func (r *run) note(format string, arguments ...any) {
	r.notes = append(r.notes, finding.Note{Text: fmt.Sprintf(format, arguments...)})
}
