package engine

import (
	"context"
	"errors"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
)

var errNoChart = errors.New("no chart was found")

// judgeStream judges what Helm pipes to a post-renderer. The verdict does not need the
// chart, so that is only read if there is something to place in it.
func (r *run) judgeStream(ctx context.Context, checker judge.Checker, documents []*renderer.Document) (judge.Result, error) {
	result, err := r.judge(ctx, checker, renderer.Output{Documents: documents}, nil)
	if err != nil || len(result.Problems)+len(r.Values) == 0 {
		return result, err
	}
	release, err := r.adopt(documents)
	if err != nil {
		if r.Input.Chart != "" {
			r.note("the chart %s was not used: %v", r.Input.Chart, err)
		}
		return result, nil
	}
	if slices.ContainsFunc(result.Problems, func(p judge.Problem) bool { return p.Rule == rule.Unchecked }) {
		if result, err = r.judge(ctx, checker, result.Output, release); err != nil { // now with the CRDs that Helm does not pipe
			return result, err
		}
	}
	result.Release, result.Failures = release, checker.UnusedValues(release)
	return result, nil
}

// adopt places documents that Helm rendered in the templates of their chart.
func (r *run) adopt(documents []*renderer.Document) (*renderer.Release, error) {
	chart, err := r.chartOf(documents)
	if err != nil {
		return nil, err
	}
	options := r.renderOptions()
	for i := 0; i < len(documents) && options.Name == ""; i++ {
		options.Name = fieldpath.As[string](documents[i].Object(), "metadata", "labels", "app.kubernetes.io/instance")
	}
	release, err := r.release(chart, options)
	if err == nil {
		release.Adopt(documents)
	}
	return release, err
}

func (r *run) chartOf(documents []*renderer.Document) (*renderer.Chart, error) {
	if r.Input.Chart != "" {
		return r.Cache.chart(r.Files, r.Input.Chart, r.Helm)
	}
	named := slices.IndexFunc(documents, func(d *renderer.Document) bool { return d.Template != "" })
	if named < 0 || r.FindChart == nil {
		return nil, errNoChart
	}
	name, _, _ := strings.Cut(documents[named].Template, "/")
	return r.FindChart(name)
}
