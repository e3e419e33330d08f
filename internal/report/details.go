package report

import (
	"fmt"
	"io"
	"strings"

	"helm-validate/internal/finding"
)

// usage returns a note on where the template uses the value, if the finding is reported at the line that sets the
// value. Otherwise it returns "".
func usage(f finding.Finding) string {
	if f.Place() == f.Location || f.Location.File == "" {
		return ""
	}
	return "value " + f.Value.Key + " is used at " + f.Location.String()
}

// details returns the lines that follow a finding's message.
func details(f finding.Finding) []string {
	var lines []string
	if note := usage(f); note != "" {
		lines = append(lines, note)
	}
	if f.Location.Approximate {
		lines = append(lines, "this location is approximate")
	}
	for _, caller := range f.Callers {
		lines = append(lines, "included from "+caller.String())
	}
	if f.Value.Key != "" && (f.Value.Location != f.Place() || f.Value.File == "") {
		lines = append(lines, f.Value.String())
	}
	for _, other := range f.OtherValues {
		lines = append(lines, "also made from "+other.String())
	}
	if len(f.AlsoIn) > 0 {
		lines = append(lines, "also in "+firstFew(f.AlsoIn, 3, ", "))
	}
	if len(f.Combinations) > 0 {
		lines = append(lines, "with "+firstFew(f.Combinations, 8, "; "))
	}
	if f.Reproduce != "" {
		lines = append(lines, "reproduce with "+f.Reproduce)
	}
	if f.Hint != "" {
		lines = append(lines, "hint: "+f.Hint)
	}
	return lines
}

// firstFew lists up to limit items, and counts the rest.
func firstFew[T any](items []T, limit int, separator string) string {
	var names []string
	for _, item := range items[:min(len(items), limit)] {
		names = append(names, fmt.Sprint(item))
	}
	if more := len(items) - limit; more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(names, separator)
}

func fullMessage(f finding.Finding) string {
	return strings.Join(append([]string{f.Message}, details(f)...), "\n")
}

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
	}{{s.Unchecked, "unchecked"}, {s.Skipped, "skipped"}, {s.Ignored, "ignored"}, {s.Existing, "not new"}} {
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
