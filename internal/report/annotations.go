package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"helm-validate/internal/finding"
)

var (
	githubData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// github writes workflow commands, which GitHub Actions shows as annotations.
func github(w io.Writer, report finding.Report, style Style) {
	for _, f := range shown(report, style) {
		properties := "title=" + f.Rule
		if at := f.Place(); at.File != "" {
			file := githubProperty.Replace(inRepository(at.File))
			properties += fmt.Sprintf(",file=%s,line=%d,col=%d", file, at.Line, at.Column)
		}
		command := fmt.Sprintf("::%s %s::%s", f.Severity, properties, githubData.Replace(fullMessage(f)))
		fmt.Fprintln(w, Printable(command))
	}
	for _, note := range report.Notes {
		fmt.Fprintln(w, Printable("::notice::"+githubData.Replace(note.Text)))
	}
	fmt.Fprintln(w, summary(report.Summary, Style{}))
}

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

// fingerprints counts the findings of one report that differ only in their lines.
type fingerprints map[string]int

// next returns a fingerprint that is unique in the report, and that does not change when lines shift.
func (seen fingerprints) next(f finding.Finding) string {
	f = f.WithoutRandomNames()
	identity := fmt.Sprintln(inRepository(f.Location.File), f.Rule, f.Resource, f.Path, f.Message)
	if seen[identity]++; seen[identity] > 1 {
		identity += fmt.Sprint(seen[identity])
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(identity)))
}

// inRepository returns a file's path relative to the top of the git checkout, for the formats that
// annotate a checkout. Outside a checkout, the path is relative to the working folder.
func inRepository(file string) string {
	absolute, err := filepath.Abs(file)
	if err != nil || file == "" || strings.Contains(file, "://") {
		return file
	}
	top, _ := os.Getwd()
	for folder := filepath.Dir(absolute); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, ".git")); err == nil {
			top = folder
			break
		}
	}
	if relative, err := filepath.Rel(top, absolute); err == nil {
		file = relative
	}
	return filepath.ToSlash(file)
}

// somePlace returns a finding's place, or its input if it has none, as for a flag. Some formats require a file.
func somePlace(f finding.Finding) finding.Location {
	return cmp.Or(f.Place(), finding.Location{File: cmp.Or(f.Input, ".")})
}
