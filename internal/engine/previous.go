package engine

import (
	"context"
	"slices"

	"helm-validate/renderer"
)

// previousDocuments returns the documents that [Job.Previous] installed. If that job does not render, it returns nil.
// The current job is then checked as an install, so that a change which repairs a broken chart can pass.
func (r *run) previousDocuments(ctx context.Context) []*renderer.Document {
	before := newRun(*r.Previous, r.Env, r.abort, r.aborted)
	before.Cluster, before.Timeout = r.Cluster, r.Timeout
	documents, complete := before.documents(ctx)
	if !complete || slices.ContainsFunc(documents, (*renderer.Document).Broken) {
		r.note("a release that does not render at the earlier revision was checked as a first install")
		return nil
	}
	return documents
}

// Render returns what a job would send, without checking it. A chart that does not render gives no documents
// and no error, since checking the job reports that. The error is for a timeout or a crash.
func Render(job Job, env Env) ([]*renderer.Document, error) {
	return supervise(context.Background(), job, env, func(r *run, ctx context.Context) ([]*renderer.Document, error) {
		documents, _ := r.documents(ctx)
		r.aborted = func() error { return nil } // the documents outlive the run, and may be traced later
		return documents, nil
	})
}

// documents returns the documents that a job would send, without checking them. complete is false if it could not
// read or render them all.
func (r *run) documents(ctx context.Context) (documents []*renderer.Document, complete bool) {
	if r.mode() != rendersChart {
		documents, err := r.readManifests()
		return documents, err == nil
	}
	values, err := r.values()
	if err != nil {
		return nil, false
	}
	r.plan.Install = true
	r.plan.BuildMetadata = r.Operation.BuildMetadata
	r.plan.SkipValuesSchema = r.Operation.SkipValuesSchema || r.Operation.OnUpgrade.SkipValuesSchema
	if documents, err = r.renderUnchecked(ctx, r.Input.Chart, values); err != nil || r.PostRenderer == nil {
		return documents, err == nil
	}
	documents, failure := r.PostRenderer.PostRender(documents)
	return documents, failure == nil
}
