package report

import (
	"io"

	"helm-validate/internal/finding"
)

type gitlabIssue struct {
	Description string `json:"description"`
	CheckName   string `json:"check_name"`
	Fingerprint string `json:"fingerprint"`
	Severity    string `json:"severity"`
	Location    struct {
		Path  string `json:"path"`
		Lines struct {
			Begin int `json:"begin"`
		} `json:"lines"`
	} `json:"location"`
}

// gitlab writes a Code Quality report.
func gitlab(w io.Writer, report finding.Report, _ Style) {
	issues, seen := []gitlabIssue{}, fingerprints{}
	add := func(f finding.Finding, check, severity string) {
		issue := gitlabIssue{
			Description: fullMessage(f), CheckName: check, Fingerprint: seen.next(f), Severity: severity,
		}
		at := somePlace(f)
		issue.Location.Path = inRepository(at.File)
		issue.Location.Lines.Begin = max(at.Line, 1)
		issues = append(issues, issue)
	}
	severities := map[finding.Severity]string{finding.Error: "critical", finding.Warning: "minor"}
	for _, f := range report.Findings {
		add(f, f.Rule, severities[f.Severity])
	}
	for _, note := range urgentNotes(report) { // the format has no other place for notes
		add(finding.Finding{Message: note}, "note", "info")
		issues[len(issues)-1].Location.Path = "."
	}
	writeJSON(w, issues)
}
