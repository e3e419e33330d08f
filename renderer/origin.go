package renderer

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/renderer/internal/trace"
)

// An Origin is the place to edit for some text of a document.
type Origin struct {
	// Place has no file if all that is known is the name of the template.
	Place
	// Callers are the include and template calls that led there, innermost first.
	Callers []Place
	// Approximate is set if the place was not traced, but guessed.
	Approximate bool
}

// A Hop is a text or an action through which a byte came to a document.
type Hop struct {
	// Place is the whole action, or the one byte of a text.
	Place
	Action bool
	// Printed is the hop's output, in which the byte stands at Offset.
	Printed string
	Offset  int
	Callers []Place
}

// Route returns the way of a byte: from the document's own template, through each helper,
// to the text or action that first printed it. It is empty for a document with no source map.
func (d *Document) Route(offset int) []Hop {
	if d.file != nil {
		at := d.offset + offset
		return []Hop{{Place: Place{d.file, at, min(at+1, len(d.file.Text))}, Printed: d.Text, Offset: offset}}
	}
	var hops []Hop
	spots := d.route(offset)
	for _, spot := range spots {
		hops = append(hops, d.release.hop(spot))
	}
	if len(spots) > 0 {
		if last := spots[len(spots)-1]; !last.Literal() && last.UsesFiles() {
			hops = append(hops, d.release.intoFiles(last)...)
		}
	}
	return hops
}

func (d *Document) route(offset int) []trace.OutputByte {
	if d.frame == nil {
		return nil
	}
	return d.frame.Route(d.offset + offset)
}

func (r *Release) hop(spot trace.OutputByte) Hop {
	origin := r.originOf(spot.Stack())
	hop := Hop{Place: origin.Place, Callers: origin.Callers, Action: !spot.Literal(), Printed: spot.Text, Offset: spot.Offset}
	if spot.Literal() {
		hop.Start += spot.SourceOffset()
		hop.End = hop.Start + 1
	}
	return hop
}

func (r *Release) originOf(stack []gotemplate.Site) Origin {
	places := make([]Place, len(stack))
	for i, site := range stack {
		start, end := site.Bounds()
		places[i] = Place{r.chart.templates[site.Template.Name].file, start, end}
	}
	return Origin{Place: places[0], Callers: places[1:]}
}

// intoFiles finds the chart's file that an action took from .Files.
func (r *Release) intoFiles(spot trace.OutputByte) []Hop {
	var best trace.Match
	var source *File
	stack := spot.Stack()
	files := r.chart.templates[stack[len(stack)-1].Template.Name].unit.files
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if strings.HasPrefix(name, "templates/") || name == "values.yaml" || name == "Chart.yaml" || strings.HasSuffix(name, ".md") {
			continue
		}
		if match := spot.Align(files[name].Text); match.Score > best.Score {
			best, source = match, files[name]
		}
	}
	if source == nil || best.Offset >= len(source.Text) {
		return nil
	}
	action := r.originOf(stack)
	return []Hop{{
		Place: Place{source, best.Offset, best.Offset + 1}, Printed: source.Text, Offset: best.Offset,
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
	for len(hops) > 1 && hops[len(hops)-1].yieldsToCaller(strings.Trim(line, `"'`), hops[0].File) {
		hops = hops[:len(hops)-1]
	}
	hop := hops[len(hops)-1]
	if !hop.Action {
		rest := hop.File.Text[hop.Start:hop.Line().End]
		hop.End = hop.Start + commonLength(rest, d.Text[span.Start:span.End])
	}
	return Origin{Place: hop.Place, Callers: hop.Callers}
}

// yieldsToCaller recognises a helper's action that made only a piece of the text, or that
// prints what it was given, as {{ $value }} does in a library chart. The line to edit is
// then that of the call.
func (h Hop) yieldsToCaller(text string, template *File) bool {
	if !h.Action || strings.TrimSpace(gotemplate.Action.ReplaceAllString(h.Line().Text(), "")) != "" {
		return false
	}
	inLibrary := strings.Count(h.File.Path, "charts/") > strings.Count(template.Path, "charts/")
	ownWork := strings.Contains(h.Text(), ".Values") || strings.Contains(h.Text(), ".Chart") || strings.Contains(h.Text(), "printf") && !inLibrary
	return !ownWork || !strings.Contains(h.Printed, text)
}

func commonLength(a, b string) int {
	length := 0
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	for length > 0 && length < len(a) && !utf8.RuneStart(a[length]) {
		length--
	}
	return length
}
