package diagnose

import (
	"cmp"

	"helm-validate/internal/engine/finding"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
)

// A fault in tracing or in a hint costs the location, and never the verdict.

func traceSafely(documents []*renderer.Document) (traced []*renderer.Document) {
	defer func() {
		if recover() != nil {
			traced = documents
		}
	}()
	return renderer.Trace(documents)
}

func observeSafely(p judge.Problem, traced *renderer.Document) (s *symptom) {
	defer func() {
		if recover() != nil {
			p.Message = cmp.Or(p.Message, "invalid YAML")
			s = &symptom{Problem: p, traced: p.Document}
		}
	}()
	return observe(p, traced)
}

func (d *diagnosis) explainSafely(s *symptom) (f finding.Finding) {
	defer func() {
		if recover() != nil {
			f = d.describe(s, explanation{origin: renderer.Origin{Approximate: true}})
		}
	}()
	return d.describe(s, d.explain(s))
}
