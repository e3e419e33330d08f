package diagnose

import (
	"strings"

	"helm-validate/internal/rerender"
	"helm-validate/renderer"
)

// The search for causes and repairs is limited by work, not by time, so that a report is the same on every
// machine. One unit is the cost of checking one byte of YAML.
const (
	trialBudget = 12 << 20
	// renderCost is the fixed cost of a render. The next four price the parts of its [rerender.Work].
	renderCost         = 24 << 10
	parsedBytesPerUnit = 8
	stepCost           = 8
	tplCost            = 512
	slowCallCost       = 2 << 20
	// documentCost is the fixed cost of a document, and of each problem in it.
	documentCost = 768
	// memberCost is the cost of one document in the checks across a release.
	memberCost = 256
)

func (t *trials) exhausted() bool { return t.budget <= 0 }

// charge subtracts the cost of one trial render from the budget.
func (t *trials) charge(lp *locatedProblem) {
	if lp.traced.Rendered() {
		t.chargeRender(lp.traced.Release(), lp.traced.Template)
	} else {
		t.budget -= t.costOf(lp.Document)
	}
	if lp.AcrossRelease {
		t.budget -= len(t.Documents) * memberCost
	}
}

func (t *trials) chargeRender(release *renderer.Release, templates ...string) {
	key := strings.Join(templates, "\n")
	if _, known := t.costs[key]; !known {
		work := rerender.Measure(release, templates...)
		t.costs[key] = renderCost + work.Parsed/parsedBytesPerUnit +
			work.Steps*stepCost + work.Tpls*tplCost + work.SlowCalls*slowCallCost
		for _, d := range t.renderedBy(templates...) {
			t.costs[key] += t.costOf(d)
		}
	}
	t.budget -= t.costs[key]
}

func (t *trials) costOf(d *renderer.Document) int {
	return len(d.Text) + (1+len(t.problems[d]))*documentCost
}
