package report

import (
	"fmt"
	"slices"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/finding"
)

// CountMinor replaces the minor warnings of a report with a note that says how many there are.
func CountMinor(report finding.Report) finding.Report {
	kept := slices.DeleteFunc(slices.Clone(report.Findings), func(f finding.Finding) bool {
		return f.Minor && !f.IsError()
	})
	if count := len(report.Findings) - len(kept); count > 0 {
		text := fmt.Sprintf("warnings from the API server that seldom need an edit: %d; --verbose shows them", count)
		report.Notes = append(slices.Clip(report.Notes), finding.Note{Text: text})
		report.Findings = kept
		report.Summary.Warnings -= count
	}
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
