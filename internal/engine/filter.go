package engine

import (
	"slices"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine/finding"
	"helm-validate/internal/engine/redact"
)

// filter parts the findings that are shown from those that are only counted.
func (r *run) filter(findings []finding.Finding, redactor *redact.Redactor) (shown, hidden []finding.Finding) {
	findings = slices.DeleteFunc(findings, func(f finding.Finding) bool {
		return r.Filter.QuietUnchecked && f.Rule == rule.Unchecked && f.Severity == finding.Warning
	})
	for _, entry := range r.Filter.Ignore {
		hides := entry.Matcher()
		for i, f := range findings {
			if hides(f) {
				findings[i].Visibility = finding.Ignored
			}
		}
	}
	if !r.Filter.WithSubcharts {
		foldInherited(findings)
	}
	if r.Filter.Baseline != nil {
		r.Filter.Baseline.Apply(findings, redactor.Finding)
	}
	for _, f := range findings {
		if r.Label != "" {
			f.Combinations = []string{r.Label}
		}
		if f.Visibility == finding.Shown {
			shown = append(shown, f)
		} else {
			hidden = append(hidden, f)
		}
	}
	return shown, hidden
}

// foldInherited folds the mistakes that only show as warnings about what subcharts do by themselves.
func foldInherited(findings []finding.Finding) {
	concernsUser := map[finding.Cause]bool{}
	for _, f := range findings {
		if f.Visibility == finding.Shown && (f.Severity == finding.Error || !f.Inherited) {
			concernsUser[f.Cause] = true
		}
	}
	for i, f := range findings {
		if f.Visibility == finding.Shown && !concernsUser[f.Cause] {
			findings[i].Visibility = finding.Folded
		}
	}
}
