package report

import (
	"fmt"
	"strings"
	"testing"

	"helm-validate/internal/finding"
)

func TestMarkdownFitsAndKeepsUsersTextInCodeBlocks(t *testing.T) {
	const markup = "```\n@team <img src=x>\r# [a](b)"
	for _, count := range []int{1, 300, 5000} {
		var report finding.Report
		for i := range count {
			text := fmt.Sprint(markup, i)
			report.Notes = append(report.Notes, finding.Note{Text: text})
			report.Findings = append(report.Findings, finding.Finding{Severity: finding.Error, Message: text})
			report.Changes = append(report.Changes, finding.Change{
				Resource: finding.Resource{Name: text},
				Action:   finding.Update,
				Fields:   []finding.FieldChange{{Name: text, Before: markup, After: text}},
			})
		}
		output := written(t, "markdown", report, Style{Verbose: true})
		if len(output) > 65536 || !strings.Contains(output, fmt.Sprintf("**plan: %d to update**", count)) {
			t.Errorf("%d changes take %d bytes, or are not counted", count, len(output))
		}
		for line := range strings.Lines(output) {
			if strings.ContainsAny(line, "`@<[") && !strings.HasPrefix(line, "    ") || strings.Contains(line, "\r") {
				t.Fatalf("%q is outside a code block", line)
			}
		}
		if !Recognize(written(t, "text", report, Style{})) {
			t.Errorf("a plan of %d changes is not recognized", count)
		}
	}
}
