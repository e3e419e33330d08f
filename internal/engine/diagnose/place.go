package diagnose

import (
	"cmp"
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
	origin.Place, f.Location = written.Place, Location(written.Place)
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
		f.Callers = append(f.Callers, Location(caller))
	}
	if slices.ContainsFunc(append([]renderer.Place{origin.Place}, origin.Callers...), func(p renderer.Place) bool { return ignore.ByComment(p, f.Rule) }) {
		f.Visibility = finding.Ignored
	}
}

// Location is the zero one for a place with no file.
func Location(p renderer.Place) finding.Location {
	if p.File == nil {
		return finding.Location{}
	}
	p = p.Written().Place
	line, column := p.Position()
	return finding.Location{File: p.File.Path, Line: line, Column: column}
}

func fixOf(edit renderer.Edit) finding.Fix {
	edit, possible := edit.InWritten()
	if !possible {
		return finding.Fix{}
	}
	end := Location(renderer.Place{File: edit.File, Start: edit.End})
	if edit.End == len(edit.File.Text) && strings.HasSuffix(edit.File.Text, "\n") {
		end.Line, end.Column = end.Line+1, 1
	}
	return finding.Fix{Location: Location(edit.Place), EndLine: end.Line, EndColumn: end.Column, Text: edit.NewText}
}

// locateInOutput is for a document whose template is only known by name. The line is that
// of the rendered document, which is the template's own only for simple ones.
func locateInOutput(s *symptom) finding.Location {
	before := strings.TrimLeft(s.traced.Text[:s.span.Start], "\r\n")
	if strings.HasPrefix(before, "# Source: ") {
		_, before, _ = strings.Cut(before, "\n")
	}
	location := Location(renderer.Place{File: &renderer.File{Path: s.traced.Template, Text: before + " "}, Start: len(before)})
	location.Approximate = true
	return location
}

// Defect says where a broken document stops being YAML, for one that keeps us from running.
func Defect(d *renderer.Document) error {
	offset, reason := d.Defect()
	at := Location(d.Origin(renderer.Span{Start: offset, End: offset}).Place)
	return &finding.PlacedError{Location: cmp.Or(at, finding.Location{File: d.Template}), Text: "invalid YAML: " + reason}
}
