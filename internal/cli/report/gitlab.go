package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"

	"helm-validate/internal/engine/finding"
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
	issues := []gitlabIssue{}
	for _, f := range report.Findings {
		issue := gitlabIssue{Description: fullMessage(f), CheckName: f.Rule, Fingerprint: fingerprint(f), Severity: "minor"}
		if f.Severity == finding.Error {
			issue.Severity = "critical"
		}
		issue.Location.Path, issue.Location.Lines.Begin = cmp.Or(inRepository(f.Place().File), "."), max(f.Place().Line, 1)
		issues = append(issues, issue)
	}
	for _, note := range urgentNotes(report) { // the format has nowhere else for them
		issue := gitlabIssue{Description: note, CheckName: "note", Fingerprint: fingerprint(finding.Finding{Message: note}), Severity: "info"}
		issue.Location.Path, issue.Location.Lines.Begin = ".", 1
		issues = append(issues, issue)
	}
	writeJSON(w, issues)
}

// fingerprint stays the same when lines shift.
func fingerprint(f finding.Finding) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, inRepository(f.Location.File), f.Rule, f.Resource, f.Path, f.Message)))
}
