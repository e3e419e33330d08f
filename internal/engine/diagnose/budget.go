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
	// renderCost is the fixed cost of a render. The next four constants are the costs of the
	// parts of a [rerender.Work].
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

func (t *trials) exhausted() bool { return t.spent.Load() >= trialBudget }

func (t *trials) spend(cost int) { t.spent.Add(int64(cost)) }

// charge subtracts the cost of one trial render from the budget.
func (t *trials) charge(lp *locatedProblem) {
	if lp.traced.Rendered() {
		t.chargeRender(lp.traced.Release(), lp.traced.Template)
	} else {
		t.spend(t.costOf(lp.Document))
	}
	if lp.AcrossRelease {
		t.spend(len(t.Documents) * memberCost)
	}
}

func (t *trials) chargeRender(release *renderer.Release, templates ...string) {
	t.spend(t.costs.Get(strings.Join(templates, "\n"), func() int {
		work := rerender.Measure(release, templates...)
		cost := renderCost + work.Parsed/parsedBytesPerUnit +
			work.Steps*stepCost + work.Tpls*tplCost + work.SlowCalls*slowCallCost
		for _, d := range t.renderedBy(templates...) {
			cost += t.costOf(d)
		}
		return cost
	}))
}

func (t *trials) costOf(d *renderer.Document) int {
	return len(d.Text) + (1+len(t.problems[d]))*documentCost
}
