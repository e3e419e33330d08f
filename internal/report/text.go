package report

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"helm-validate/internal/finding"
)

const (
	bold   = "1"
	faint  = "2"
	red    = "1;31"
	green  = "1;32"
	yellow = "1;33"
)

func (s Style) paint(color, text string) string {
	if !s.Color || text == "" {
		return text
	}
	return "\x1b[" + color + "m" + text + "\x1b[0m"
}

func colorOf(f finding.Finding) string {
	if f.Severity == finding.Error {
		return red
	}
	return yellow
}

func text(w io.Writer, report finding.Report, style Style) {
	if report.Changes != nil {
		writePlan(w, report, style, mostLines)
		fmt.Fprint(w, style.paint(bold, planSummary(report))+"\n\n")
	}
	for _, f := range shown(report, style) {
		writeFinding(w, f, style)
	}
	style.Summary = style.Summary || !style.Quiet
	closing(w, report, style)
}

func writeFinding(w io.Writer, f finding.Finding, style Style) {
	fmt.Fprintln(w, headline(f, style))
	lines := details(f)
	if usage(f) != "" { // the first detail names the snippet's file, so it goes above the snippet
		fmt.Fprintln(w, "  "+Printable(lines[0]))
		lines = lines[1:]
	}
	snippet(w, f, style)
	for _, line := range lines {
		fmt.Fprintln(w, "  "+Printable(line))
	}
	fmt.Fprintln(w)
}

func shown(report finding.Report, style Style) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(report.Findings), func(f finding.Finding) bool {
		return style.Quiet && f.Severity != finding.Error
	})
}

func headline(f finding.Finding, style Style) string {
	place := ""
	if at := f.Place(); at.File != "" {
		place = style.paint(bold, Printable(at.String())+":") + " "
	}
	severity := style.paint(colorOf(f), string(f.Severity)+":")
	return place + severity + " " + Printable(f.Message) + " " + style.paint(faint, "["+f.Rule+"]")
}

// widestLine limits a snippet's width, so that a JSON file of one line does not fill the screen.
const widestLine = 160

func snippet(w io.Writer, f finding.Finding, style Style) {
	gutter := func(label any) string { return style.paint(faint, fmt.Sprintf("%5v |", label)) }
	row := func(label any, line string) { fmt.Fprintln(w, strings.TrimRight(gutter(label)+" "+line, " ")) }
	for i, line := range f.Snippet.Lines {
		number := f.Location.Line - len(f.Snippet.Lines) + 1 + i
		if number < f.Location.Line {
			row(number, clip(visible(line)))
			continue
		}
		before, fault := []rune(visible(line[:f.Snippet.From])), visible(line[f.Snippet.From:f.Snippet.To])
		if len(before) > widestLine/2 && len(line) > widestLine {
			before = append([]rune("…"), before[len(before)-widestLine/2:]...)
		}
		row(number, clip(string(before)+fault+visible(line[f.Snippet.To:])))
		carets := strings.Repeat("^", min(max(columns(fault), 1), widestLine/2))
		row("", strings.Repeat(" ", columns(string(before)))+style.paint(colorOf(f), carets))
	}
	if len(f.Rendered) > 0 {
		fmt.Fprintln(w, "  renders as")
	}
	for _, line := range f.Rendered {
		row("", clip(visible(line)))
	}
}

func visible(text string) string { return strings.ReplaceAll(Printable(text), "\t", "→   ") }

func clip(line string) string {
	if runes := []rune(line); len(runes) > widestLine {
		return string(runes[:widestLine]) + "…"
	}
	return line
}

// columns returns the width of a text on a terminal.
func columns(text string) (count int) {
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			count += 2
		default:
			count++
		}
	}
	return count
}

// short writes one line for each finding, in the form that editors read from compilers.
func short(w io.Writer, report finding.Report, style Style) {
	for _, f := range shown(report, style) {
		if f.Hint != "" {
			f.Message += " (" + f.Hint + ")"
		}
		if note := usage(f); note != "" {
			f.Message += " (" + note + ")"
		}
		fmt.Fprintln(w, headline(f, style))
	}
	closing(w, report, style)
}

// Printable escapes control characters, so that a user's text cannot control a terminal or start a new line.
func Printable(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) && r != '\t' || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}
