package diagnose

import (
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/stub"
	"helm-validate/renderer"
)

// The search for causes and repairs is limited by work, not by time, so that a report is the same on every
// machine. One unit is the cost of checking one byte of YAML.
const (
	trialBudget = 12 << 20
	// renderCost is the fixed cost of a render. The next three constants give the further costs of parsing the
	// templates, of running one text or action, and of one call of tpl.
	renderCost         = 24 << 10
	parsedBytesPerUnit = 8
	stepCost           = 8
	tplCost            = 512
	// slowCallCost is the cost of a call that generates a key or a password hash, in a text that tpl may run. Package
	// stub makes such calls fast only in templates.
	slowCallCost = 2 << 20
	// documentCost is the fixed cost of a document, and of each problem in it.
	documentCost = 768
	// memberCost is the cost of one document in the checks that compare a release's documents with each other.
	memberCost = 256
)

func (t *trials) exhausted() bool { return t.spent.Load() >= trialBudget }

func (t *trials) spend(cost int) { t.spent.Add(int64(cost)) }

// charge spends the cost of one trial render of a problem's document.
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

// chargeRender spends the cost of rendering some templates and checking their documents.
func (t *trials) chargeRender(release *renderer.Release, templates ...string) {
	t.spend(t.costs.Get(strings.Join(templates, "\n"), func() int {
		cost := costOfRender(release, templates)
		for _, d := range t.renderedBy(templates...) {
			cost += t.costOf(d)
		}
		return cost
	}))
}

func (t *trials) costOf(d *renderer.Document) int {
	return len(d.Text) + (1+len(t.problems[d]))*documentCost
}

// costOfRender returns the cost of rendering some templates again. It traces any that have not been traced yet.
func costOfRender(r *renderer.Release, templates []string) int {
	templates = append([]string{}, templates...) // nil would mean all templates
	parsed, steps, tpls := 0, 0, 0
	for _, text := range r.Sources(templates) {
		parsed += len(text)
	}
	frames, _ := r.Frames(templates)
	for _, frame := range frames {
		for step := range frame.Steps {
			steps++
			if step.Calls("tpl") {
				tpls++
			}
		}
	}
	cost := renderCost + parsed/parsedBytesPerUnit + steps*stepCost + tpls*tplCost
	if tpls > 0 {
		cost += slowCallsInTexts(r) * slowCallCost
	}
	return cost
}

// slowCallsInTexts counts the calls of slow functions in the values, and in the files that are not templates.
func slowCallsInTexts(r *renderer.Release) (count int) {
	for _, value := range fieldpath.Walk(r.Values()) {
		count += len(stub.SlowCalls(fieldpath.As[string](value)))
	}
	for u := range r.Index.Top.All {
		for name, file := range u.Files {
			if r.Index.Templates[u.Path+"/"+name] == nil && name != "values.yaml" && name != "README.md" {
				count += len(stub.SlowCalls(file.Text))
			}
		}
	}
	return count
}
