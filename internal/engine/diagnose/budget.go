package diagnose

import (
	"strings"

	"helm-validate/internal/rerender"
	"helm-validate/renderer"
)

// The search for causes and repairs is bounded by the work done and never by the clock, so
// that a report is the same on every machine. The unit is what a byte of YAML takes to check.
const (
	trialBudget = 12 << 20
	// renderCost is what any render takes, and the next four what it takes for its [rerender.Work].
	renderCost       = 24 << 10
	parsedBytesAUnit = 8
	stepCost         = 8
	tplCost          = 512
	slowCallCost     = 2 << 20
	// documentCost is what a document takes besides its bytes, and so does each problem of it.
	documentCost = 768
	// memberCost is what each document takes in the checks across a release.
	memberCost = 256
)

func (t *trials) exhausted() bool { return t.budget <= 0 }

// charge takes from the budget what one try costs.
func (t *trials) charge(s *symptom) {
	if s.traced.Rendered() {
		t.chargeRender(s.traced.Release(), s.traced.Template)
	} else {
		t.budget -= t.costOf(s.Document)
	}
	if s.AcrossRelease {
		t.budget -= len(t.Documents) * memberCost
	}
}

func (t *trials) chargeRender(release *renderer.Release, templates ...string) {
	key := strings.Join(templates, "\n")
	if _, known := t.costs[key]; !known {
		work := rerender.Measure(release, templates...)
		t.costs[key] = renderCost + work.Parsed/parsedBytesAUnit + work.Steps*stepCost + work.Tpls*tplCost + work.SlowCalls*slowCallCost
		for _, d := range t.renderedBy(templates...) {
			t.costs[key] += t.costOf(d)
		}
	}
	t.budget -= t.costs[key]
}

func (t *trials) costOf(d *renderer.Document) int {
	return len(d.Text) + (1+len(t.problems[d]))*documentCost
}
