// Package engine turns a job into findings. It renders the chart, checks the documents, predicts the operation
// and the rollout, diagnoses the problems, and then filters, merges and redacts the findings. It never prints or exits.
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

// A TimeoutError reports that a render took longer than the job allows.
type TimeoutError struct{ Limit time.Duration }

func (e TimeoutError) Error() string {
	const advice = "a template may loop or call itself forever; use --timeout to allow more time"
	return fmt.Sprintf("gave up after %s: %s", e.Limit, advice)
}

// A SettingsError is caused by the settings that describe the cluster, and not by a job's own input.
type SettingsError struct{ error }

func (e SettingsError) Unwrap() error { return e.error }

// ErrInterrupted is the cause with which a front end cancels the context when the user interrupts the run.
var ErrInterrupted = errors.New("interrupted")

// Check returns a report on a job. An error means that the job could not be checked. It is a
// [*panics.Error] if the cause is a bug in this program.
//
// Check returns promptly if the context is cancelled or a render times out. Helm's template engine cannot be
// stopped, though, so a render that has begun continues in the background. If an exploration is interrupted, Check
// waits for its renders, and returns the findings so far together with [ErrInterrupted].
func Check(ctx context.Context, job Job, env Env) (finding.Report, error) {
	return supervise(ctx, job, env, (*run).check)
}

// errFinished is the cause with which a job's context is cancelled when the job ends normally. Unlike other causes,
// it does not stop renders, so the job's documents can still be traced to their templates afterwards.
var errFinished = errors.New("the job has finished")

// supervise runs work on its own goroutine, so that it can return on cancellation while a render is still running.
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
		done <- panics.Try(func() (err error) {
			result, err = work(r, ctx)
			return err
		})
	}()
	select {
	case err := <-done:
		if ctx.Err() == nil || r.keepsPartialReport() {
			return result, cmp.Or(err, context.Cause(ctx))
		}
	case <-ctx.Done():
		if r.keepsPartialReport() {
			err := <-done
			return result, cmp.Or(err, ErrInterrupted)
		}
	}
	return nothing, context.Cause(ctx)
}

// A run holds the state of one job while it is checked.
type run struct {
	Job
	Env
	// abort cancels the job. aborted returns the reason why the job was cancelled, or nil.
	abort     context.CancelCauseFunc
	aborted   func() error
	exploring atomic.Bool
	plan      operation.Plan
	// options are the options that the release was rendered with.
	options renderer.Options
	// values returns the job's merged values.
	values func() (*renderer.Values, error)

	// helmFails is set if helm-validate runs as a post-renderer, and Helm would fail even without it.
	helmFails bool
	// hasOtherHooks is set if helm-validate runs as a post-renderer, and Helm may run hooks that were not checked.
	hasOtherHooks bool

	// transitions returns what the operation does to each object. It is nil until the operation has been predicted.
	transitions func() []operation.Transition
	// postRendered is nil unless the job's post-renderer has run.
	postRendered *postRendered

	// failures holds the failures that are found outside a render, such as an empty file.
	failures []*renderer.Failure
	// linted waits for helm lint's rules and returns their findings. It is nil if the rules are not run.
	linted func() ([]finding.Finding, error)
	// pitfalls finishes the search for risky values, and returns its findings. It is nil until the search has begun.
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
	judgeInput := r.judgeManifests
	if r.mode() == rendersChart {
		judgeInput = r.judgeChart
	}
	result, err := judgeInput(ctx)
	if failure, refused := errors.AsType[*renderer.Failure](err); refused && len(r.Input.Manifests) == 0 {
		r.failures = append(r.failures, failure)
	} else if err != nil {
		return finding.Report{}, err
	}
	r.checkRollout(ctx, &result)
	r.checkLosses(&result)
	result.Checker.OtherValues = sync.OnceValue(r.otherValues) // read only if there is a fix to check
	if err := ctx.Err(); err != nil {
		return finding.Report{}, err
	}
	report := r.report(ctx, result)
	report.HelmFails = r.helmFails || slices.ContainsFunc(r.failures, operation.IsFatal)
	if r.Checks.Plan {
		r.addPlan(&report, result)
	}
	return report, nil
}

// keepsPartialReport reports whether the user interrupted the job while it explored the chart's other branches
// (--explore). Check then waits for the findings so far.
func (r *run) keepsPartialReport() bool {
	return r.exploring.Load() && errors.Is(r.aborted(), ErrInterrupted)
}

// watchRender is called at the start of each render, and cancels the job if the render takes too long. If the job is
// already cancelled, it aborts the step that requested the render, since nobody waits for that step's result.
func (r *run) watchRender() (done func()) {
	if err := r.aborted(); err != nil && !errors.Is(err, errFinished) && !r.keepsPartialReport() {
		panics.Abort(err)
	} else if r.Timeout == 0 {
		return func() {}
	}
	timer := time.AfterFunc(r.Timeout, func() { r.abort(TimeoutError{r.Timeout}) })
	return func() { timer.Stop() }
}

// loadChart returns a chart among the job's files.
func (r *run) loadChart(name string) (*renderer.Chart, error) {
	return r.Cache.chart(r.Files, name, r.Helm)
}

func (r *run) note(format string, arguments ...any) {
	r.notes = append(r.notes, finding.Note{Text: fmt.Sprintf(format, arguments...)})
}
