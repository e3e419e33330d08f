package diagnose

import (
	"strings"

	"helm-validate/renderer"
)

// untrimmings put back the white space before the text at an offset. The outermost come
// first: a helper that works for other callers is the less likely culprit.
func (l layout) untrimmings(offset int) []*repair {
	var repairs []*repair
	for _, hop := range l.traced.Route(offset) {
		if hop.Action && !strings.HasPrefix(hop.Printed, "\n") {
			repairs = append(repairs, unjoinings(hop)...)
		}
		repairs = append(repairs, markersAbove(hop)...)
	}
	return repairs
}

// unjoinings part an action's output from what stands before it.
func unjoinings(hop renderer.Hop) (repairs []*repair) {
	const why = "{{- joins the output to what is before it"
	a, lead := parseAction(hop.Text()), leadOf(hop.Place).Text()
	trims := strings.HasPrefix(a.open, "{{-")
	if _, width, indents := a.indentation(); indents && (trims || !startsLine(hop.Place)) {
		widths := []int{width}
		if startsLine(hop.Place) {
			widths = append(widths, len(lead))
		}
		for _, width := range widths {
			repairs = append(repairs, rewriting(hop, a.trimmingLeft(true).indenting("nindent", width), "the output has to start on a line of its own"))
		}
	} else if trims && startsLine(hop.Place) && strings.Contains(strings.TrimSpace(hop.Printed), "\n") {
		repairs = append(repairs, rewriting(hop, a.indenting("nindent", len(lead)), why))
	}
	if trims {
		repairs = append(repairs, rewriting(hop, a.trimmingLeft(false), why))
	}
	return repairs
}

// mostActionsBack is how far above a line a -}} is looked for.
const mostActionsBack = 4

// markersAbove drop each -}} in the run of actions above a hop's line.
func markersAbove(hop renderer.Hop) (repairs []*repair) {
	end := hop.Line().Start
	for range mostActionsBack {
		above := strings.TrimRight(hop.File.Text[:end], " \t\r\n")
		if end = strings.LastIndex(above, "{{"); !strings.HasSuffix(above, "}}") || end < 0 {
			break
		}
		if strings.HasSuffix(above, "-}}") && !strings.Contains(above[end:], "define ") {
			marker := renderer.Place{File: hop.File, Start: len(above) - len("-}}"), End: len(above)}
			repairs = append(repairs, &repair{
				edit:   renderer.Edit{Place: marker, NewText: "}}"},
				origin: renderer.Origin{Place: marker, Callers: hop.Callers},
				hint:   "-}} joins the next line to the one before; drop the -",
				moves:  true,
			})
		}
	}
	return repairs
}
