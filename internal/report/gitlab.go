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
	issues, prints := []gitlabIssue{}, fingerprints{}
	for _, f := range report.Findings {
		issue := gitlabIssue{Description: fullMessage(f), CheckName: f.Rule, Fingerprint: prints.next(f), Severity: "minor"}
		if f.Severity == finding.Error {
			issue.Severity = "critical"
		}
		at := somePlace(f)
		issue.Location.Path, issue.Location.Lines.Begin = inRepository(at.File), max(at.Line, 1)
		issues = append(issues, issue)
	}
	for _, note := range urgentNotes(report) { // the format has nowhere else for them
		issue := gitlabIssue{Description: note, CheckName: "note", Fingerprint: prints.next(finding.Finding{Message: note}), Severity: "info"}
		issue.Location.Path, issue.Location.Lines.Begin = ".", 1
		issues = append(issues, issue)
	}
	writeJSON(w, issues)
}
