// Package explore finds the values that reach the branches which a chart does not render by
// default, renders those, and reports what is the chart's own mistake.
package explore

import (
	"context"
	"maps"
	"slices"

	"helm-validate/internal/base/flow"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/engine/admission"
	"helm-validate/internal/engine/finding"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/redact"
	"helm-validate/renderer"
)

// An Explorer gives the same result each time, on any machine.
type Explorer struct {
	Chart         *renderer.Chart
	Options       renderer.Options
	WithSubcharts bool
	// Budget is the most renders to spend on reaching branches.
	Budget   int
	Progress func(renders int)
	// Secrets learns of those that only other branches render.
	Secrets *redact.Secrets
}

// A Survey is what one exploration met.
type Survey struct {
	// Findings are those that the given values do not show.
	Findings []finding.Finding
	// Exhausted is set if the budget ran out.
	Exhausted bool
	branches  []flow.Branch
	visited   flow.Visits
}

// An exploration is the state of one run of an Explorer.
type exploration struct {
	Explorer
	*Survey
	chart flow.Map
	base  judge.Result
	// start is the base again, as a traced render.
	start   outcome
	checker judge.Checker
	sampler *sampler
	agenda  *agenda
	renders int
	// prints has the templates that have been seen to make a document.
	prints map[string]bool
	judged map[string]bool // problems, by their signs
	causes map[finding.Cause]bool
}

// Run explores outward from a result, whose findings are not repeated. If the context ends,
// it returns what it has met so far.
func (e Explorer) Run(ctx context.Context, base judge.Result, known []finding.Finding) *Survey {
	x := &exploration{Explorer: e, base: base, checker: base.Checker, prints: map[string]bool{}, judged: map[string]bool{}, causes: map[finding.Cause]bool{}}
	x.checker.Sending.Installed, x.checker.Sending.Live, x.checker.Memo = nil, nil, &judge.Memo{}
	x.checker.Admission = admission.Chain{} // that some values would break a policy is no mistake of the chart
	for _, f := range known {
		x.causes[f.Cause] = true
	}
	x.Secrets.AddPublic(word) // a sample may land in a Secret, and is still needed to reproduce a finding
	var goals []goal
	parallel.Do(func() { x.start = x.renderOnly(plan{}, nil) }, func() {
		x.chart = e.Chart.Map(flow.Scope{WithSubcharts: e.WithSubcharts})
		x.sampler = newSampler(x.chart, base.Release.Values())
		goals = x.goals()
	})
	x.Survey = &Survey{branches: x.chart.Branches, visited: flow.Visits{}}
	x.learn(x.start)
	for _, sign := range slices.Concat(signs(base), signs(x.start.Result)) {
		x.judged[sign] = true
	}
	x.agenda = newAgenda(goals, len(x.chart.Branches), x.visited)
	x.pursue(ctx)
	return x.Survey
}

// batchesAtOnce is fixed, since what is skipped depends on what has been seen.
const batchesAtOnce = 8

func (x *exploration) pursue(ctx context.Context) {
	for ctx.Err() == nil {
		batches := x.agenda.next(batchesAtOnce, x.visited)
		if len(batches) == 0 {
			return
		} else if x.renders += len(batches); x.renders > x.Budget {
			x.Exhausted = true
			return
		}
		for i, o := range parallel.Map(batches, func(b batch) outcome { return x.render(b.plan()) }) {
			x.learn(o)
			if b := batches[i]; len(b) > 1 {
				x.sortOut(b, o)
			} else if ctx.Err() == nil {
				x.examine(o)
				x.complete(b[0], o, o.Failures...)
			}
		}
		x.Progress(x.renders)
	}
}

func (x *exploration) learn(o outcome) {
	maps.Copy(x.visited, o.visited)
	for _, d := range o.Documents {
		x.prints[d.Template] = true
	}
}

// complete tries a goal again, with the value for want of which a template gave up.
func (x *exploration) complete(g goal, o outcome, failures ...*renderer.Failure) {
	for _, failure := range failures {
		if completed, found := x.sampler.complete(g.plan, o.Release, failure); found {
			g.plan = completed
			x.agenda.add(g)
			return
		}
	}
}
