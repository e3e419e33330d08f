package report

import (
	"fmt"
	"io"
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
