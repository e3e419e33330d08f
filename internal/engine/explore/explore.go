// Package explore finds the values that reach the branches which a chart does not render by
// default, renders those, and reports what is the chart's own mistake.
package explore

import (
	"maps"
	"slices"
	"text/template/parse"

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
	base    judge.Result
	checker judge.Checker
	sampler *sampler
	renders int
	tried   map[string]bool // plans, by their flags
	judged  map[string]bool // problems, by their signs
	causes  map[finding.Cause]bool
}

// Run explores outward from a result, whose findings are not repeated.
func (e Explorer) Run(base judge.Result, known []finding.Finding) *Survey {
	chart := e.Chart.Map(flow.Scope{WithSubcharts: e.WithSubcharts})
	x := &exploration{
		Explorer: e, Survey: &Survey{branches: chart.Branches, visited: flow.Visits{}},
		base: base, checker: base.Checker, sampler: newSampler(chart, base.Release.Values()),
		tried: map[string]bool{}, judged: map[string]bool{}, causes: map[finding.Cause]bool{},
	}
	x.checker.Sending.Installed, x.checker.Sending.Live, x.checker.Memo = nil, nil, &judge.Memo{}
	x.checker.Admission = admission.Chain{} // that some values would break a policy is no mistake of the chart
	for _, f := range known {
		x.causes[f.Cause] = true
	}
	start := x.render(plan{})
	maps.Copy(x.visited, start.visited)
	for _, sign := range slices.Concat(signs(base), signs(start.Result)) {
		x.judged[sign] = true
	}
	x.pursue(x.goals(chart))
	return x.Survey
}

// A goal is a plan, and the branch that it is for, if any.
type goal struct {
	plan
	branch parse.Node
}

// goalsAtOnce is fixed, since what is skipped depends on what has been seen.
const goalsAtOnce = 4

// pursue tries every plan that changes one thing, and a larger one only if its branch has
// not been rendered by then.
func (x *exploration) pursue(goals []goal) {
	for len(goals) > 0 {
		var batch []goal
		for ; len(goals) > 0 && len(batch) < goalsAtOnce; goals = goals[1:] {
			if g := goals[0]; g.size() > 0 && !x.tried[g.String()] && (g.size() == 1 || !x.visited[g.branch]) {
				x.tried[g.String()], batch = true, append(batch, g)
			}
		}
		if x.renders += len(batch); x.renders > x.Budget {
			x.Exhausted = true
			return
		}
		for i, o := range parallel.Map(batch, func(g goal) outcome { return x.render(g.plan) }) {
			maps.Copy(x.visited, o.visited)
			x.examine(o)
			if completed, found := x.sampler.complete(o); found {
				goals = slices.Insert(goals, 0, goal{completed, batch[i].branch})
			}
		}
		x.Progress(x.renders)
	}
}

// An outcome is the chart, rendered and checked under a plan.
type outcome struct {
	judge.Result
	plan    plan
	visited flow.Visits
}

func (x *exploration) render(p plan) outcome {
	values, options := x.base.Release.UserValues(), x.Options
	for _, a := range p.assignments {
		values = values.With(a.key, a.value)
	}
	options.APIVersions = slices.Concat(options.APIVersions, p.apis)
	release, err := x.Chart.Release(values, options)
	if err != nil {
		return outcome{plan: p} // our values do not fit the chart
	}
	visited := flow.Visits{}
	output, checker := release.Survey(visited), x.checker
	checker.Validator = checker.Validator.WithCRDs(judge.CRDs(output.Documents)...)
	result, _ := checker.Output(output) // a schema that cannot be had leaves its kind unchecked
	result.Release = release
	x.Secrets.AddDocuments(result.Documents)
	return outcome{result, p, visited}
}
