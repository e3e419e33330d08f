package report

import (
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/finding"
)

// Shorten is like [Fold], and does more for a search or a repository. It replaces the warnings that seldom need an edit
// with notes that count them, and joins the warnings that say the same of different files.
func Shorten(report finding.Report) finding.Report {
	isUndeployed := func(f finding.Finding) bool { return f.Doubt == finding.MayBeUndeployed }
	isMistake := func(f finding.Finding) bool { return isUndeployed(f) && !rule.Has(f.Rule, rule.NotChecked) }
	hasManyMistakes := count(report.Findings, isMistake) > mostUnfolded
	hasDeployed := slices.ContainsFunc(report.Findings, func(f finding.Finding) bool { return !isUndeployed(f) })

	report = countInNote(report, "warnings that seldom need an edit",
		func(f finding.Finding) bool { return f.Minor })
	if len(report.Resources) > 0 || hasDeployed { // a run that checked nothing keeps its warnings
		report = countInNote(report, "warnings about files that do not seem to be deployed as they are",
			func(f finding.Finding) bool { return isUndeployed(f) && (!isMistake(f) || hasManyMistakes) })
	}
	return joinRepeats(Fold(report))
}

func count(findings []finding.Finding, matches func(finding.Finding) bool) (n int) {
	for _, f := range findings {
		if matches(f) {
			n++
		}
	}
	return n
}

// countInNote replaces the warnings that match with a note that says how many there are.
func countInNote(report finding.Report, what string, matches func(finding.Finding) bool) finding.Report {
	kept := slices.DeleteFunc(slices.Clone(report.Findings), func(f finding.Finding) bool {
		return !f.IsError() && matches(f)
	})
	if removed := len(report.Findings) - len(kept); removed > 0 {
		text := fmt.Sprintf("%s: %d; --verbose shows them", what, removed)
		report.Notes = append(slices.Clip(report.Notes), finding.Note{Text: text})
		report.Findings = kept
		report.Summary.Warnings -= removed
	}
	return report
}

// joinRepeats makes one warning of those that have the same wording in different files. Its message names the other
// places.
func joinRepeats(report finding.Report) finding.Report {
	keyOf := func(f finding.Finding) likeness {
		if !f.IsSearched || f.IsError() || f.Doubt != finding.NoDoubt || rule.Has(f.Rule, rule.NotChecked) {
			return likeness{}
		}
		key := byWording(f)
		key.hint = f.Hint
		return key
	}
	var findings []finding.Finding
	for _, group := range groupBy(report.Findings, keyOf) {
		byFile := groupBy(group, func(f finding.Finding) string { return f.Place().File })
		if keyOf(group[0]) == (likeness{}) || len(group) == 1 || len(byFile) < len(group) {
			findings = append(findings, group...)
			continue
		}
		var places []string
		for _, f := range group[1:] {
			places = append(places, fmt.Sprintf("%s:%d", f.Place().File, f.Place().Line))
		}
		joined := group[0]
		joined.Message += "; the same at " + strings.Join(places, " and ")
		findings = append(findings, joined)
		report.Summary.Warnings -= len(places)
	}
	slices.SortStableFunc(findings, finding.Compare)
	report.Findings = findings
	return report
}

// ExplainMissingValues starts a warning with the fact that its chart lacked values, since that is what to act on.
func ExplainMissingValues(report finding.Report) finding.Report {
	report.Findings = slices.Clone(report.Findings)
	for i, f := range report.Findings {
		if f.Doubt == finding.NeedsValues && f.Rule != rule.EmptyInput {
			report.Findings[i].Message = "the chart was not fully checked, since it lacks some values: " + f.Message
		}
	}
	return report
}
