package diagnose

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"helm-validate/renderer"
)

// An action is the text of one {{ }}, taken apart for rewriting.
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

// pipe adds a function. Only include can be piped, so template becomes that.
func (a action) pipe(function string) action {
	if call, isTemplate := strings.CutPrefix(a.pipeline, "template "); isTemplate {
		a.pipeline = "include " + call
	}
	a.pipeline += " | " + function
	return a
}

func (a action) trimmingLeft(trim bool) action {
	if a.open = "{{ "; trim {
		a.open = "{{- "
	}
	return a
}

// indentation returns the last indent or nindent of the pipeline, if it has one.
func (a action) indentation() (function string, width int, found bool) {
	calls := indentCall.FindAllStringSubmatch(a.pipeline, -1)
	if calls == nil {
		return "", 0, false
	}
	width, _ = strconv.Atoi(calls[len(calls)-1][2])
	return calls[len(calls)-1][1], width, true
}

func (a action) indenting(function string, width int) action {
	call := fmt.Sprintf("%s %d", function, width)
	calls := indentCall.FindAllStringIndex(a.pipeline, -1)
	if calls == nil {
		return a.pipe(call)
	}
	last := calls[len(calls)-1]
	a.pipeline = a.pipeline[:last[0]] + call + a.pipeline[last[1]:]
	return a
}

// rewriting is the repair that replaces the action of a hop.
func rewriting(hop renderer.Hop, replacement action, why string) *repair {
	return &repair{
		edit:   renderer.Edit{Place: hop.Place, NewText: replacement.String()},
		origin: renderer.Origin{Place: hop.Place, Callers: hop.Callers},
		hint:   why + "; write " + replacement.String(),
		moves:  !strings.HasSuffix(replacement.pipeline, "| quote"),
	}
}

// leadOf returns the text between a place and the start of its line.
func leadOf(p renderer.Place) renderer.Place {
	return renderer.Place{File: p.File, Start: p.Line().Start, End: p.Start}
}

func startsLine(p renderer.Place) bool { return strings.TrimSpace(leadOf(p).Text()) == "" }
