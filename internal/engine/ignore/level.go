package ignore

import (
	"slices"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// Off is the severity of a rule whose findings are only counted.
const Off finding.Severity = "off"

// A Level is the severity that the configuration gives a rule.
type Level struct {
	Rule     string
	Severity finding.Severity
	// RuleAt is where Rule is written.
	RuleAt renderer.Place
}

// Levels holds at most one level for each rule.
type Levels []Level

// Of returns the configured severity for a finding, or else its own.
func (l Levels) Of(f finding.Finding) finding.Severity {
	if i := slices.IndexFunc(l, func(level Level) bool { return level.Rule == f.Rule }); i >= 0 {
		return l[i].Severity
	}
	return f.Severity
}

// Apply gives each finding its configured severity. A resource whose warning becomes an error is marked invalid.
func (l Levels) Apply(report *finding.Report) {
	raised := map[finding.Resource]bool{}
	var shown []finding.Finding
	for _, f := range report.Findings {
		severity := l.Of(f)
		if severity == Off {
			f.Visibility = finding.Ignored
			report.Hidden = append(report.Hidden, f)
			continue
		}
		raised[f.Resource] = raised[f.Resource] || severity == finding.Error && f.Severity != finding.Error
		f.Severity = severity
		shown = append(shown, f)
	}
	report.Findings = shown
	for i, checked := range report.Resources {
		if raised[checked.Resource] {
			report.Resources[i].Status = finding.Invalid
		}
	}
}

// Check returns a warning for each level whose rule does not exist.
func (l Levels) Check() (failures []*renderer.Failure) {
	for _, level := range l {
		if _, known := rule.Find(level.Rule); !known {
			failures = append(failures, unknownRule(level.Rule, level.RuleAt, "changes"))
		}
	}
	return failures
}
