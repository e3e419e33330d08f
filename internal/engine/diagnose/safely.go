package diagnose

import (
	"cmp"

	"helm-validate/internal/engine/judge"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// These wrappers recover from panics. A bug in tracing or in a repair may lose a finding's location or hint, but
// never the finding itself.

func (d *diagnosis) traceSafely(documents []*renderer.Document) []*renderer.Document {
	d.Checker.Panics.Run(func() { documents = renderer.Trace(documents) })
	return documents
}

func (d *diagnosis) locateSafely(p judge.Problem, traced *renderer.Document) (lp *locatedProblem) {
	if !d.Checker.Panics.Run(func() { lp = locate(p, traced) }) {
		p.Message = cmp.Or(p.Message, "invalid YAML")
		return &locatedProblem{Problem: p, traced: p.Document}
	}
	return lp
}

func (d *diagnosis) explainSafely(lp *locatedProblem) (f finding.Finding) {
	if !d.Checker.Panics.Run(func() { f = d.describe(lp, d.explain(lp)) }) {
		return d.describe(lp, explanation{origin: renderer.Origin{Approximate: true}})
	}
	return f
}
