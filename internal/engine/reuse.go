package engine

import (
	"context"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine/diagnose"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/operation"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// blameReusedValues turns the errors that --reuse-values causes into one finding. That flag keeps the defaults of the
// installed chart, so the new templates do not get any default that the new chart has added. An error is blamed on the
// flag if it does not occur with --reset-then-reuse-values.
func (r *run) blameReusedValues(ctx context.Context, result judge.Result, findings []finding.Finding) {
	isError := func(f finding.Finding) bool { return f.IsError() && f.Rule != rule.DeletesData }
	if !r.plan.KeepsOldDefaults() || r.Operation.ValuesUnknown || !slices.ContainsFunc(findings, isError) {
		return
	}
	reset, err := r.judgeWithNewDefaults(ctx, result)
	if err != nil {
		return
	}
	remaining := diagnose.Findings(reset)
	for i := range findings {
		f := &findings[i]
		remains := slices.ContainsFunc(remaining, func(other finding.Finding) bool {
			return other.Rule == f.Rule && other.Location == f.Location && other.Path == f.Path
		})
		if !isError(*f) || remains {
			continue
		}
		leftOut := "the chart's new defaults"
		if setting, found := newDefault(f.Value.Key, result.Release, reset.Release); found {
			f.Value = finding.Value{Key: setting.Key.String(), Location: finding.LocationOf(setting.Line())}
			leftOut += ", such as " + f.Value.Key
		}
		f.Message = "--reuse-values leaves out " + leftOut + ": " + f.Message
		f.Hint = "use --reset-then-reuse-values, which keeps your values and takes the new defaults"
		f.Cause = finding.Cause{Text: "--reuse-values"}
		f.Lead, f.Fix = "", finding.Fix{}
	}
}

// judgeWithNewDefaults predicts the same upgrade with --reset-then-reuse-values.
func (r *run) judgeWithNewDefaults(ctx context.Context, reused judge.Result) (judge.Result, error) {
	plan := r.plan
	plan.ReuseValues, plan.ResetThenReuseValues = false, true
	given, _ := r.values() // cannot fail: the first render has merged the values
	chart := &renderer.Chart{Index: reused.Release.Index}
	release, err := chart.Release(plan.Values(given), r.options)
	if err != nil {
		return judge.Result{}, err
	}
	c := operation.Case{
		Output: release.Render(), Release: release, ByHelm: true, Cluster: r.Cluster, Checker: reused.Checker,
	}
	prediction, err := plan.Predict(ctx, c)
	prediction.Release = release
	return prediction.Result, err
}

// newDefault returns the new chart's default, at the key or above it, that is missing or
// different in the reused values.
func newDefault(key string, reused, reset *renderer.Release) (renderer.Setting, bool) {
	for path, value := range fieldpath.Walk(reset.Values()) {
		below, isAbove := strings.CutPrefix(key, path.String())
		if len(path) == 0 || !isAbove || below != "" && !strings.ContainsAny(below[:1], ".[") {
			continue
		}
		old, _ := path.Get(reused.Values())
		if old == nil || below == "" && fieldpath.Hash(old) != fieldpath.Hash(value) {
			setting := reset.Setting(path)
			return setting, setting.Name.File != nil
		}
	}
	return renderer.Setting{}, false
}
