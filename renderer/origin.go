package renderer

import (
	"maps"
	"slices"
	"strings"

	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/template/trace"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/chartindex"
)

// A Hop is one step in tracing a byte of a document to its source. It is either an action that printed the byte, or
// the literal text that contains the byte.
type Hop struct {
	// Place is the whole action or, for literal text, just the one byte.
	Place
	// Action is false for literal text.
	Action bool
	// Printed is the hop's output, and Offset is the byte's position in it.
	Printed string
	Offset  int
	// Callers are the include and template calls that led to the hop, innermost first.
	Callers []Place
}

// Route traces a byte of the document: from the document's own template, through each helper, to the text or action
// that first printed it. It returns nil for a document that was neither read from a file nor traced (see [Trace]).
func (d *Document) Route(offset int) []Hop {
	if d.file != nil {
		at := d.Offset + offset
		return []Hop{{Place: d.file.Range(at, min(at+1, len(d.file.Text))), Printed: d.Text, Offset: offset}}
	}
	if d.Frame == nil {
		return nil
	}
	var hops []Hop
	spots := d.Frame.Route(d.Offset + offset)
	for i, spot := range spots {
		hops = append(hops, d.release.hop(spot))
		if i == len(spots)-1 && !spot.Literal() && spot.UsesFiles() {
			hops = append(hops, d.release.hopIntoFile(spot)...)
		}
	}
	return hops
}

func (r *Release) hop(spot trace.OutputByte) Hop {
	origin := r.Index.OriginOf(spot.Stack())
	hop := Hop{Place: origin.Place, Callers: origin.Callers, Action: !spot.Literal()}
	hop.Printed, hop.Offset = spot.Text, spot.Offset
	if spot.Literal() {
		hop.Start += spot.SourceOffset()
		hop.End = hop.Start + 1
	}
	return hop
}

// hopIntoFile returns the hop into the chart file that an action read through .Files, or nil if no file matches.
func (r *Release) hopIntoFile(spot trace.OutputByte) []Hop {
	var best trace.Match
	var source *File
	stack := spot.Stack()
	files := r.Index.Caller(stack).Component.Files
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if strings.HasPrefix(name, "templates/") || name == "values.yaml" || name == "Chart.yaml" ||
			strings.HasSuffix(name, ".md") {
			continue
		}
		if match := spot.Align(files[name].Text); match.Score > best.Score {
			best, source = match, files[name]
		}
	}
	if source == nil || best.Offset >= len(source.Text) {
		return nil
	}
	action := r.Index.OriginOf(stack)
	return []Hop{{
		Place: source.Range(best.Offset, best.Offset+1), Printed: source.Text, Offset: best.Offset,
		Callers: append([]Place{action.Place}, action.Callers...),
	}}
}

// Origin returns the place to edit for a span of the document's text.
func (d *Document) Origin(span Span) Origin {
	hops := d.Route(span.Start)
	if len(hops) == 0 {
		return Origin{Approximate: true}
	}
	line, _, _ := strings.Cut(d.Text[span.Start:span.End], "\n")
	for len(hops) > 1 && hops[len(hops)-1].blamesCaller(strings.Trim(line, `"'`), hops[0].File) {
		hops = hops[:len(hops)-1]
	}
	hop := hops[len(hops)-1]
	if !hop.Action {
		rest := hop.File.Text[hop.Start:hop.Line().End]
		hop.End = hop.Start + textfile.CommonLength(rest, d.Text[span.Start:span.End])
	}
	return Origin{Place: hop.Place, Callers: hop.Callers}
}

// blamesCaller reports whether the line to edit is the call of a helper, and not this action inside it. The
// call is to blame if the action printed only part of the text, or only passed on its argument, as
// {{ $value }} does in a library chart.
func (h Hop) blamesCaller(text string, template *File) bool {
	if !h.Action || strings.TrimSpace(gotemplate.Action.ReplaceAllString(h.Line().Text(), "")) != "" {
		return false
	}
	inLibrary := strings.Count(h.File.Path, "charts/") > strings.Count(template.Path, "charts/")
	ownWork := strings.Contains(h.Text(), ".Values") || strings.Contains(h.Text(), ".Chart") ||
		strings.Contains(h.Text(), "printf") && !inLibrary
	return !ownWork || !strings.Contains(h.Printed, text)
}

// Inputs returns the keys that can have supplied a span of the document's text: those that
// flow, through variables and helpers, into the actions that printed it.
func (d *Document) Inputs(span Span) []chartindex.Input {
	if d.Frame == nil {
		return nil
	}
	var inputs []chartindex.Input
	line, _, _ := strings.Cut(d.Text[span.Start:span.End], "\n")
	// Start with the action that first printed the text, because it uses fewer keys than the actions that call it.
	for _, spot := range slices.Backward(d.Frame.Route(d.Offset + span.Start)) {
		for _, step := range spot.Around(0, len(line)) {
			if step.Literal() {
				continue
			}
			for _, input := range d.release.Index.Inputs(step.Stack(), "", d.release.Values()) {
				input.Printed = step.Text
				inputs = append(inputs, input)
			}
		}
		if len(inputs) > 0 || spot.Literal() && spot.Offset+len(line) <= len(spot.Text) {
			break
		}
	}
	return inputs
}
