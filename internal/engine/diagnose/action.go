package diagnose

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"helm-validate/internal/base/textfile"
	"helm-validate/renderer"
)

// An action is the text of one template action, split into its delimiters and its pipeline.
type action struct{ open, pipeline, close string }

var (
	actionParts = regexp.MustCompile(`(?s)^(\{\{-?\s*)(.*?)(\s*-?\}\})$`)
	indentCall  = regexp.MustCompile(`\b(n?indent) +(\d+)`)
)

func parseAction(text string) action {
	parts := actionParts.FindStringSubmatch(text)
	return action{parts[1], parts[2], parts[3]}
}

func (a action) String() string { return a.open + a.pipeline + a.close }

// pipe appends a function to the pipeline. A call of template cannot be piped, so it becomes include.
func (a action) pipe(function string) action {
	if call, isTemplate := strings.CutPrefix(a.pipeline, "template "); isTemplate {
		a.pipeline = "include " + call
	}
	a.pipeline += " | " + function
	return a
}

func (a action) withLeftTrim(trim bool) action {
	a.open = "{{ "
	if trim {
		a.open = "{{- "
	}
	return a
}

// indentation returns the pipeline's last call of indent or nindent, if it has one.
func (a action) indentation() (function string, width int, found bool) {
	calls := indentCall.FindAllStringSubmatch(a.pipeline, -1)
	if calls == nil {
		return "", 0, false
	}
	width, _ = strconv.Atoi(calls[len(calls)-1][2])
	return calls[len(calls)-1][1], width, true
}

// withIndent replaces the pipeline's last call of indent or nindent, or appends one.
func (a action) withIndent(function string, width int) action {
	call := fmt.Sprintf("%s %d", function, width)
	calls := indentCall.FindAllStringIndex(a.pipeline, -1)
	if calls == nil {
		return a.pipe(call)
	}
	last := calls[len(calls)-1]
	a.pipeline = a.pipeline[:last[0]] + call + a.pipeline[last[1]:]
	return a
}

// onNewLine makes the action start its output on a new line, at the given column.
func (a action) onNewLine(column int) action {
	return a.withLeftTrim(true).withIndent("nindent", column)
}

// replaceAction returns a repair that replaces the action at hop. The repair's hint starts with why.
func replaceAction(hop renderer.Hop, replacement action, why string) *repair {
	return &repair{
		edit:   textfile.Edit{Place: hop.Place, NewText: replacement.String()},
		origin: renderer.Origin{Place: hop.Place, Callers: hop.Callers},
		hint:   why + "; write " + replacement.String(),
	}
}

// moveAction is like replaceAction, for a replacement that only changes indentation or line breaks.
func moveAction(hop renderer.Hop, replacement action, why string) *repair {
	r := replaceAction(hop, replacement, why)
	r.layoutOnly = true
	return r
}

// linePrefix returns the text between the start of p's line and p.
func linePrefix(p renderer.Place) renderer.Place {
	return p.File.Range(p.Line().Start, p.Start)
}

func startsLine(p renderer.Place) bool { return strings.TrimSpace(linePrefix(p).Text()) == "" }

// printsSeveralLines reports whether the output of the action at hop has more than one line.
func printsSeveralLines(hop renderer.Hop) bool {
	return strings.Contains(strings.TrimSpace(hop.Printed), "\n")
}

func lineStart(text string, offset int) int { return strings.LastIndexByte(text[:offset], '\n') + 1 }

// lineEnd returns the offset at which the line at offset ends, without its trailing white space.
func lineEnd(text string, offset int) int {
	return offset + len(strings.TrimRight(lineAt(text[offset:], 0), " \t\r"))
}

// indentOf returns the number of spaces at the start of text.
func indentOf(text string) int { return len(text) - len(strings.TrimLeft(text, " ")) }

func lineAt(text string, offset int) string {
	line, _, _ := strings.Cut(text[lineStart(text, offset):], "\n")
	return strings.TrimSuffix(line, "\r")
}

// renderedLines returns the line at offset, preceded by the nearest non-blank line above it.
func renderedLines(text string, offset int) []renderer.Span {
	around := func(offset int) renderer.Span {
		start := lineStart(text, offset)
		return renderer.Span{Start: start, End: start + len(lineAt(text, offset))}
	}
	above := strings.TrimRight(text[:lineStart(text, offset)], " \t\r\n")
	if above == "" {
		return []renderer.Span{around(offset)}
	}
	return []renderer.Span{around(len(above)), around(offset)}
}

func isQuoted(text string) bool { return strings.HasPrefix(text, `"`) || strings.HasPrefix(text, "'") }

func editIn(file *renderer.File, start, end int, text string) textfile.Edit {
	return textfile.Edit{Place: file.Range(start, end), NewText: text}
}

// restOfLine returns the origin that runs from the start of hop to the end of its line.
func restOfLine(hop renderer.Hop) renderer.Origin {
	return renderer.Origin{Place: hop.File.Range(hop.Start, max(hop.Line().End, hop.Start)), Callers: hop.Callers}
}
