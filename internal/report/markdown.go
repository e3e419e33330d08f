package report

import (
	"fmt"
	"io"
	"strings"

	"helm-validate/internal/finding"
)

// longestMarkdown limits the total size of the code blocks. With the headings, they must fit in the 65,536 characters
// of a comment on GitHub.
const longestMarkdown = 64_000

// markdown writes a comment for a pull request. All text from the user's files is inside code blocks, where it cannot
// become a link, a mention or HTML.
func markdown(w io.Writer, report finding.Report, style Style) {
	style.Color = false
	fmt.Fprintf(w, "### helm-validate: %s\n", summary(report.Summary, style))
	var findings, notes, plan strings.Builder
	for _, severity := range []finding.Severity{finding.Error, finding.Warning} { // errors first: the end may be cut
		for _, f := range shown(report, style) {
			if f.Severity == severity {
				writeFinding(&findings, f, style)
			}
		}
	}
	for _, note := range report.Notes {
		fmt.Fprintln(&notes, "note: "+Printable(note.Text))
	}
	room, forFindings := longestMarkdown, longestMarkdown*3/4
	if len(report.Changes) > 0 {
		forFindings = room / 2
	}
	room -= codeBlock(w, findings.String(), forFindings)
	room -= codeBlock(w, notes.String(), room/4)
	if report.Changes == nil {
		return
	}
	fmt.Fprintf(w, "\n**%s**\n", planSummary(report))
	if writePlan(&plan, report, style, mostLines); plan.Len() > room {
		plan.Reset()
		style.Verbose = false
		writePlan(&plan, report, style, 0)
	}
	codeBlock(w, plan.String(), room)
}

// codeBlock writes as many whole lines of a text as fit in room bytes, and returns how many bytes it wrote.
func codeBlock(w io.Writer, text string, room int) int {
	if text = strings.TrimRight(text, "\n"); text == "" {
		return 0
	}
	// An indented block has no closing fence that the user's text could imitate.
	var block strings.Builder
	block.WriteString("\n")
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if block.Len()+len(line)+len("    \n") > room {
			fmt.Fprintf(&block, "    and %s, which the text format shows\n", counted(len(lines)-i, "more line"))
			break
		}
		block.WriteString(strings.TrimRight("    "+line, " ") + "\n")
	}
	fmt.Fprint(w, block.String())
	return block.Len()
}
