package diagnose

import (
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// A helper's output may go through fromYaml before it reaches the document. A mistake in its
// layout is then to be looked for in that output, since the document is laid out anew.

// A reparsing is the outputs that one template reads with fromYaml.
type reparsing struct{ readable, unreadable []*renderer.Document }

func (d *diagnosis) reparsingOf(s *symptom) *reparsing {
	if !s.traced.Rendered() {
		return &reparsing{}
	}
	if d.reparsings[s.traced.Template] == nil {
		found, parses := &reparsing{}, map[string]bool{}
		for _, output := range inspect.Reparsed(s.traced) {
			if readable, seen := parses[output.Text]; !seen {
				_, err := yamldoc.Parse(output.Text)
				if parses[output.Text] = err == nil; err != nil {
					found.unreadable = append(found.unreadable, output)
					continue
				}
			} else if !readable {
				continue
			}
			found.readable = append(found.readable, output)
		}
		d.reparsings[s.traced.Template] = found
	}
	return d.reparsings[s.traced.Template]
}

// mostUnreadable bounds the broken outputs that are tried for one symptom.
const mostUnreadable = 3

// mendUnreadable explains a symptom that follows from an output which fromYaml could not
// read. It does not fail then, and gives a map with only the key Error.
func (d *diagnosis) mendUnreadable(s *symptom, e *explanation) bool {
	outputs := d.reparsingOf(s).unreadable
	for _, output := range outputs[:min(len(outputs), mostUnreadable)] {
		inner := observe(judge.Problem{Problem: validate.Problem{Rule: renderer.InvalidYAML}, Document: output}, output)
		inner.inSecret = s.inSecret
		candidates := layouts(inner, nil)
		for _, r := range candidates {
			r.restores = true
		}
		r := d.confirmBest(s, d.rank(s, supply{}, candidates))
		if r == nil && !slices.Contains(s.Path, fromYamlError) {
			continue
		}
		*e = explanation{origin: output.Origin(inner.span), elsewhere: true, message: inner.Message + ", so fromYaml gives an error in place of the content"}
		if r != nil {
			e.adopt(inner, r)
		}
		return true
	}
	return false
}

var fromYamlError = fieldpath.Step{Key: "Error"}

// reparsedLayouts returns the edits near the symptom's text in the outputs that it came through.
func (d *diagnosis) reparsedLayouts(s *symptom) (repairs []*repair) {
	for _, output := range d.reparsingOf(s).readable {
		if offset, found := inspect.OffsetIn(s.traced, output, s.span.Start); found {
			inner := *s
			inner.traced, inner.span = output, renderer.Span{Start: offset, End: offset}
			repairs = append(repairs, layouts(&inner, d.trials.problems[s.Document])...)
		}
	}
	return repairs
}
