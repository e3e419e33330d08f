package diagnose

import (
	"strings"

	"helm-validate/renderer"
)

const needsOwnLine = "the output has to start on a line of its own"

// trimRepairs restores the white space that {{- or -}} removed before offset. Repairs in the calling template come
// first, because a helper that works for its other callers is less likely to be wrong.
func (l layout) trimRepairs(offset int) []*repair {
	var repairs []*repair
	for _, hop := range l.traced.Route(offset) {
		if hop.Action && !strings.HasPrefix(hop.Printed, "\n") {
			repairs = append(repairs, lineBreakRepairs(hop)...)
		}
		repairs = append(repairs, rightTrimRepairs(hop)...)
	}
	return repairs
}

// lineBreakRepairs separates an action's output from the text before it.
func lineBreakRepairs(hop renderer.Hop) (repairs []*repair) {
	const why = "{{- joins the output to what is before it"
	a, prefix := parseAction(hop.Text()), linePrefix(hop.Place).Text()
	trims := strings.HasPrefix(a.open, "{{-")
	if _, width, indents := a.indentation(); indents && (trims || !startsLine(hop.Place)) {
		widths := []int{width}
		if startsLine(hop.Place) {
			widths = append(widths, len(prefix))
		}
		for _, width := range widths {
			repairs = append(repairs, moveAction(hop, a.withLeftTrim(true).withIndent("nindent", width), needsOwnLine))
		}
	} else if trims && startsLine(hop.Place) && printsSeveralLines(hop) {
		repairs = append(repairs, moveAction(hop, a.withIndent("nindent", len(prefix)), why))
	}
	if trims {
		repairs = append(repairs, moveAction(hop, a.withLeftTrim(false), why))
	}
	return repairs
}

// maxActionsBack limits how many actions above a line are searched for a -}}.
const maxActionsBack = 4

// rightTrimRepairs returns a repair for each -}} in the actions directly above hop's line.
func rightTrimRepairs(hop renderer.Hop) (repairs []*repair) {
	end := hop.Line().Start
	for range maxActionsBack {
		above := strings.TrimRight(hop.File.Text[:end], " \t\r\n")
		end = strings.LastIndex(above, "{{")
		if !strings.HasSuffix(above, "}}") || end < 0 {
			break
		}
		if strings.HasSuffix(above, "-}}") && !strings.Contains(above[end:], "define ") {
			marker := placeIn(hop.File, len(above)-len("-}}"), len(above))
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
