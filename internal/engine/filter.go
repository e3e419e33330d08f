package engine

import (
	"slices"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine/ignore"
	"helm-validate/internal/engine/redact"
	"helm-validate/internal/finding"
)

// filter separates the findings that are shown from those that are only counted. It applies the
// configured severities last, so that changing them does not invalidate a baseline.
func (r *run) filter(report *finding.Report, redactor *redact.Redactor) {
	if r.OnRedactor != nil {
		r.OnRedactor(redactor)
	}
	findings := slices.DeleteFunc(report.Findings, func(f finding.Finding) bool {
		return r.Filter.QuietUnchecked && f.Rule == rule.Unchecked && f.Severity == finding.Warning
	})
	for i, f := range findings {
		blamesFlag := f.Lead == finding.ByValue && f.Value.File == ""
		if r.Filter.Levels.Of(f) == ignore.Off || !blamesFlag && r.Filter.Exclude.Cover(f.Place().File) {
			findings[i].Visibility = finding.Ignored
		}
		if f.Fix.File == "" { // the fix could not be mapped back to a file that the user wrote
			findings[i].Fix = finding.Fix{}
		} else {
			// Nobody intends an error, so --fix may fix it, even if the user has configured a lower severity.
			findings[i].Fix.Automatic = (f.Fix.Automatic || f.IsError()) && !r.Filter.Exclude.Cover(f.Fix.File)
		}
	}
	for _, entry := range r.Filter.Ignore {
		entry.Apply(findings)
	}
	if !r.Filter.WithSubcharts {
		foldInherited(findings)
	}
	if r.Filter.Baseline != nil {
		r.Filter.Baseline.Apply(findings, redactor.Finding)
	}
	report.Findings = nil
	for _, f := range findings {
		if r.Label != "" {
			f.Combinations = []string{r.Label}
		}
		if f.Visibility == finding.Shown {
			report.Findings = append(report.Findings, f)
		} else {
			report.Hidden = append(report.Hidden, f)
		}
	}
	r.Filter.Levels.Apply(report)
	r.Filter.Allow.Apply(report.Findings)
}

// foldInherited marks findings as Folded, which means counted but not shown. It does so if all the findings with the
// same cause are warnings about a subchart's own defaults and templates.
func foldInherited(findings []finding.Finding) {
	concernsUser := map[finding.Cause]bool{}
	for _, f := range findings {
		if f.Visibility == finding.Shown && (f.IsError() || !f.Inherited) {
			concernsUser[f.Cause] = true
		}
	}
	for i, f := range findings {
		if f.Visibility == finding.Shown && !concernsUser[f.Cause] {
			findings[i].Visibility = finding.Folded
		}
	}
}
