package diagnose

import (
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// A helper's output may pass through fromYaml and toYaml before it reaches the document. That gives it a new
// layout, so a layout mistake has to be looked for in the helper's output and not in the document.

// A reparsing holds the texts that one template passes to fromYaml, split by whether they parse.
type reparsing struct{ readable, unreadable []*renderer.Document }

func (d *diagnosis) reparsingOf(lp *locatedProblem) reparsing {
	if !lp.traced.Rendered() {
		return reparsing{}
	}
	return d.reparsings.Get(lp.traced.Template, func() (found reparsing) {
		parses := map[string]bool{}
		for _, output := range inspect.Reparsed(lp.traced) {
			if _, seen := parses[output.Text]; !seen {
				parses[output.Text] = !isBrokenYAML(output.Text)
				if !parses[output.Text] {
					found.unreadable = append(found.unreadable, output)
				}
			}
			if parses[output.Text] {
				found.readable = append(found.readable, output)
			}
		}
		return found
	})
}

// maxUnreadable limits how many unparsable texts are tried for one problem.
const maxUnreadable = 3

// explainUnreadable explains a problem caused by text that fromYaml could not parse, and reports whether it found
// one. fromYaml does not fail on such text: it returns a map whose only key is Error.
func (d *diagnosis) explainUnreadable(lp *locatedProblem, e *explanation) bool {
	for _, output := range firstN(d.reparsingOf(lp).unreadable, maxUnreadable) {
		inner := locate(judge.Problem{Problem: validate.Problem{Rule: renderer.InvalidYAML}, Document: output}, output)
		inner.inSecret = lp.inSecret
		candidates := layoutRepairs(inner, nil)
		for _, r := range candidates {
			r.restores = true
		}
		r := d.confirmBest(lp, d.rank(lp, valueSources{}, candidates))
		if r == nil && !slices.Contains(lp.Path, fromYamlError) {
			continue
		}
		message := inner.Message + ", so fromYaml returns an error instead of the content"
		*e = explanation{origin: output.Origin(inner.span), elsewhere: true, message: message}
		if r != nil {
			e.setRepair(inner, r)
		}
		return true
	}
	return false
}

var fromYamlError = fieldpath.Step{Key: "Error"}

// reparsedRepairs returns the layout repairs for each fromYaml input that the faulty text came from.
func (d *diagnosis) reparsedRepairs(lp *locatedProblem) (repairs []*repair) {
	for _, output := range d.reparsingOf(lp).readable {
		if offset, found := inspect.OffsetIn(lp.traced, output, lp.span.Start); found {
			inner := *lp
			inner.traced, inner.span = output, renderer.Span{Start: offset, End: offset}
			repairs = append(repairs, layoutRepairs(&inner, d.trials.problems[lp.Document])...)
		}
	}
	return repairs
}
