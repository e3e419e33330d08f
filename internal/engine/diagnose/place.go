package diagnose

import (
	"strings"

	"helm-validate/internal/engine/ignore"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// place sets a finding's location, callers and snippet, and applies any ignore comment on those lines.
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
		ignoreByComment(f, caller)
	}
	ignoreByComment(f, origin.Place)
}

// ignoreByComment hides a finding if a comment at p ignores its rule.
func ignoreByComment(f *finding.Finding, p renderer.Place) {
	if p.File != nil && ignore.ByComment(p, f.Rule) {
		f.Visibility = finding.Ignored
	}
}

// Placed completes a finding whose cause the caller already knows. It adds the origin in a template, the value's
// setting and the fix. Any of the three may be the zero value.
func Placed(f finding.Finding, origin renderer.Origin, setting renderer.Setting, edit renderer.Edit) finding.Finding {
	place(&f, origin)
	if setting.Key != nil {
		f.Value = finding.ValueOf(setting)
	}
	if line := setting.Line(); line.File != nil && origin.File == nil {
		f.Location = finding.LocationOf(line)
	}
	ignoreByComment(&f, setting.Line())
	setFix(&f, edit)
	return f
}

// locateInOutput locates a problem in a document whose template is known only by name. It returns the line in the
// rendered document, which matches the template's line only for simple templates.
func locateInOutput(lp *locatedProblem) finding.Location {
	before := strings.TrimLeft(lp.traced.Text[:lp.span.Start], "\r\n")
	if strings.HasPrefix(before, "# Source: ") {
		_, before, _ = strings.Cut(before, "\n")
	}
	file := &renderer.File{Path: lp.traced.Template, Text: before + " "}
	location := finding.LocationOf(renderer.Place{File: file, Start: len(before)})
	location.Approximate = true
	return location
}
