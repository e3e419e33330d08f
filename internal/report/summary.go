package report

import (
	"fmt"
	"io"
	"strings"

	"helm-validate/internal/finding"
)

// closing writes the notes, the coverage and the summary that follow the findings in the text and short formats.
func closing(w io.Writer, report finding.Report, style Style) {
	if style.Verbose {
		for _, r := range report.Resources {
			fmt.Fprintln(w, Printable(fmt.Sprintf("%s: %s is %s", r.File, r.Resource, r.Status)))
		}
	}
	if !style.Summary {
		for _, note := range urgentNotes(report) {
			fmt.Fprintln(w, "note: "+Printable(note))
		}
		return
	}
	for _, c := range report.Coverage {
		for _, missed := range c.Missed {
			fmt.Fprintln(w, Printable(missed.String())+": this branch was not rendered")
		}
		percent := 100
		if c.Branches > 0 {
			percent = 100 * c.Rendered / c.Branches
		}
		fmt.Fprintf(w, "%s: rendered %d of %d branches (%d%%)\n", Printable(c.Chart), c.Rendered, c.Branches, percent)
	}
	for _, note := range report.Notes {
		fmt.Fprintln(w, "note: "+Printable(note.Text))
	}
	fmt.Fprintln(w, summary(report.Summary, style))
}

// urgentNotes returns the notes that every format must show.
func urgentNotes(report finding.Report) (texts []string) {
	for _, note := range report.Notes {
		if note.Urgent {
			texts = append(texts, note.Text)
		}
	}
	return texts
}

func summary(s finding.Summary, style Style) string {
	line := style.paint(green, "no errors") + " in " + counted(s.Resources, "resource")
	if s.Errors > 0 {
		line = style.paint(red, counted(s.Errors, "error"))
	}
	if s.Invalid > 0 {
		line += fmt.Sprintf(" in %d of %s", s.Invalid, counted(s.Resources, "resource"))
	} else if s.Errors > 0 {
		line += ", " + counted(s.Resources, "resource") + " checked"
	}
	if s.Warnings > 0 {
		line += ", " + style.paint(yellow, counted(s.Warnings, "warning"))
	}
	for _, extra := range []struct {
		count int
		what  string
	}{{s.Unchecked, "unchecked"}, {s.Skipped, "skipped"}, {s.Ignored, "ignored"}} {
		if extra.count > 0 {
			line += fmt.Sprintf(", %d %s", extra.count, extra.what)
		}
	}
	if len(s.KubeVersions) > 0 {
		line += " (Kubernetes " + strings.Join(s.KubeVersions, ", ") + ")"
	}
	return line
}

func counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
