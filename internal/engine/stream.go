package engine

import (
	"context"
	"errors"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/operation"
	"helm-validate/renderer"
)

// judgeStream checks the documents that Helm passes to a post-renderer.
func (r *run) judgeStream(ctx context.Context, c operation.Case) (judge.Result, error) {
	// Under helm template, the documents can be checked without the chart. So the chart is loaded only if there are
	// problems, to find their lines.
	if !r.Operation.Real && r.Cluster.Client == nil && len(r.Values) == 0 {
		if result, err := r.predict(ctx, c); err != nil || len(result.Problems)+len(result.Failures) == 0 {
			return result, err
		}
	}
	var err error
	if c.Release, err = r.linkToChart(ctx, c.Documents); err != nil && r.Input.Chart != "" {
		r.note("the chart %s was not used: %v", r.Input.Chart, err)
	} else if link, leavesCheckout := errors.AsType[*vfs.LinkError](err); leavesCheckout {
		r.note("the chart was not used: %v", link)
	}
	parallel.Do(func() {
		if r.Operation.Real && r.Helm != 4 && !r.Operation.NoHooks {
			r.addHooks(&c)
		}
	}, func() {
		if c.Release != nil {
			c.Failures = c.Checker.UnusedValues(c.Release)
		}
	})
	return r.predict(ctx, c)
}

// linkToChart links documents that Helm rendered to the templates of their chart.
func (r *run) linkToChart(ctx context.Context, documents []*renderer.Document) (*renderer.Release, error) {
	chart, err := r.chartOf(documents)
	if err != nil {
		return nil, err
	}
	options := r.renderOptions(ctx)
	for i := 0; i < len(documents) && options.Name == ""; i++ {
		options.Name = fieldpath.As[string](documents[i].Object(), "metadata", "labels", "app.kubernetes.io/instance")
	}
	release, err := r.release(chart, options)
	if err == nil {
		release.Adopt(documents)
	}
	return release, err
}

func hasTemplate(d *renderer.Document) bool { return d.Template != "" }

// chartOf returns the chart that Helm rendered the documents from.
func (r *run) chartOf(documents []*renderer.Document) (*renderer.Chart, error) {
	if r.Input.Chart != "" {
		return r.loadChart(r.Input.Chart)
	}
	if r.ChartFinder == nil {
		return nil, errors.New("no chart was found")
	}
	var name string
	if i := slices.IndexFunc(documents, hasTemplate); i >= 0 {
		name, _, _ = strings.Cut(documents[i].Template, "/")
	}
	return r.ChartFinder.FindChart(name)
}
