package diagnose

import (
	"cmp"

	"helm-validate/internal/engine/judge"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// A fault in tracing or in a hint costs the location, and never the verdict.

func (d *diagnosis) traceSafely(documents []*renderer.Document) []*renderer.Document {
	d.Checker.Panics.Run(func() { documents = renderer.Trace(documents) })
	return documents
}

func (d *diagnosis) observeSafely(p judge.Problem, traced *renderer.Document) (s *symptom) {
	if !d.Checker.Panics.Run(func() { s = observe(p, traced) }) {
		p.Message = cmp.Or(p.Message, "invalid YAML")
		return &symptom{Problem: p, traced: p.Document}
	}
	return s
}

func (d *diagnosis) explainSafely(s *symptom) (f finding.Finding) {
	if !d.Checker.Panics.Run(func() { f = d.describe(s, d.explain(s)) }) {
		return d.describe(s, explanation{origin: renderer.Origin{Approximate: true}})
	}
	return f
}
