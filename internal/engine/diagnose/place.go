package diagnose

import (
	"slices"
	"strings"

	"helm-validate/internal/engine/ignore"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// place gives a finding its location, its callers and the lines to show.
func place(f *finding.Finding, origin renderer.Origin) {
	if origin.File == nil {
		return
	}
	written := origin.Written()
	origin.Place, f.Location = written.Place, finding.LocationOf(written.Place)
	f.Location.Approximate = origin.Approximate || written.Approximate
	f.Exposure.Source = origin.Place
	line := origin.Line()
	f.Snippet = finding.Snippet{
		Lines: []string{line.Text()},
		From:  min(origin.Start, line.End) - line.Start, To: min(origin.End, line.End) - line.Start,
	}
	if f.Location.Line > 1 {
		f.Snippet.Lines = []string{origin.File.Line(f.Location.Line - 1).Text(), line.Text()}
	}
	for _, caller := range origin.Callers {
		f.Callers = append(f.Callers, finding.LocationOf(caller))
	}
	if slices.ContainsFunc(append([]renderer.Place{origin.Place}, origin.Callers...), func(p renderer.Place) bool { return ignore.ByComment(p, f.Rule) }) {
		f.Visibility = finding.Ignored
	}
}

// locateInOutput is for a document whose template is only known by name. The line is that
// of the rendered document, which is the template's own only for simple ones.
func locateInOutput(s *symptom) finding.Location {
	before := strings.TrimLeft(s.traced.Text[:s.span.Start], "\r\n")
	if strings.HasPrefix(before, "# Source: ") {
		_, before, _ = strings.Cut(before, "\n")
	}
	location := finding.LocationOf(renderer.Place{File: &renderer.File{Path: s.traced.Template, Text: before + " "}, Start: len(before)})
	location.Approximate = true
	return location
}
