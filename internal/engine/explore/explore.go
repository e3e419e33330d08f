// Package explore implements --explore. It works out values that reach the branches which a chart does not
// render by default, renders the chart with them, and reports the problems that are the chart's own mistakes.
//
// A solver turns the condition of each branch into a plan: a few changes to the values. A goal is a plan together with
// the branch that it should reach. Independent goals are rendered together, in a batch. If that shows a new problem,
// the goals that may have caused it are rendered in ever smaller batches, until one is left.
package explore

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/referent"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/engine/admission"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/redact"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// An Explorer holds the settings for exploring a chart. Its results are deterministic, on any machine.
type Explorer struct {
	Chart         *renderer.Chart
	Options       renderer.Options
	WithSubcharts bool
	// Budget is the maximum number of renders to spend on reaching branches.
	Budget   int
	Progress func(renders int)
	// Secrets collects the secrets in each render, so that those from other branches are redacted too.
	Secrets *redact.Secrets
}

// A Result holds what an exploration found, and which branches it reached.
type Result struct {
	// Findings holds only the findings that do not appear with the user's own values.
	Findings []finding.Finding
	// Exhausted is set if the budget ran out.
	Exhausted bool
	branches  []flow.Branch
	visited   flow.Visits
}

// Branches returns the chart's branches, each marked with whether any render reached it.
func (r *Result) Branches() (branches []finding.Branch) {
	for _, b := range r.branches {
		location := finding.Location{File: b.File, Line: b.Line, Column: b.Column}
		branches = append(branches, finding.Branch{Location: location, Rendered: r.visited[b.First]})
	}
	return branches
}

// An exploration is the state of one run of an Explorer.
type exploration struct {
	Explorer
	*Result
	chart flow.BranchMap
	base  judge.Result // the result with the user's own values
	// start is the same render as base, repeated with tracing to learn which branches it visits.
	start   outcome
	checker judge.Checker
	sampler *sampler
	queue   *queue
	renders int
	// hasOutput is the set of templates that have produced a document in some render.
	hasOutput map[string]bool
	seen      sets.Set[string]       // signatures of the problems and failures that need no further look
	causes    map[finding.Cause]bool // the causes of the findings reported so far
}

// Run explores the chart, starting from base, the result with the user's own values. It does not
// repeat the known findings. If ctx is cancelled, it returns what it has found so far.
func (e Explorer) Run(ctx context.Context, base judge.Result, known []finding.Finding) *Result {
	x := &exploration{
		Explorer: e, base: base, checker: base.Checker,
		hasOutput: map[string]bool{}, causes: map[finding.Cause]bool{},
	}
	x.checker.Sending.Installed, x.checker.Sending.Live = nil, nil
	x.checker.Memo = &judge.Memo{}
	// It is not the chart's mistake if some values would violate one cluster's policies.
	x.checker.Admission = admission.Chain{}
	if around := base.Checker.Surroundings; around != nil {
		x.checker.Surroundings = &referent.Surroundings{
			Release: around.Release, Hooks: around.Hooks, Elsewhere: around.Elsewhere,
			InValues: func(string) bool { return true }, // any name may be one that exploring made up
		}
	}
	for _, f := range known {
		x.causes[f.Cause] = true
	}
	// A made-up value may end up in a Secret. Do not redact that value: the user needs it to reproduce the finding.
	x.Secrets.AddPublic(sampleWord)
	var goals []goal
	parallel.Do(func() { x.start = x.renderOnly(plan{}, nil) }, func() {
		x.chart = e.Chart.Index.Map(flow.Scope{WithSubcharts: e.WithSubcharts})
		x.sampler = &sampler{x.chart, base.Release.Values(), map[*flow.Key]destination{}}
		goals = x.goals()
	})
	x.Result = &Result{branches: x.chart.Branches, visited: flow.Visits{}}
	x.record(x.start)
	x.seen = sets.New(signatures(base)...).Insert(signatures(x.start.Result)...)
	x.queue = newQueue(goals, len(x.chart.Branches), x.visited)
	x.renderBatches(ctx)
	return x.Result
}

// batchesAtOnce is how many batches are rendered in parallel. It must not depend on the number of
// CPUs, because the results of one round decide which goals the next round skips.
const batchesAtOnce = 8

// renderBatches works through the queue until it is empty, the budget is spent, or ctx is cancelled.
func (x *exploration) renderBatches(ctx context.Context) {
	for ctx.Err() == nil {
		batches := x.queue.next(batchesAtOnce, x.visited)
		if len(batches) == 0 {
			return
		}
		x.renders += len(batches)
		if x.renders > x.Budget {
			x.Exhausted = true
			return
		}
		for i, o := range parallel.Map(batches, func(b batch) outcome { return x.render(b.plan()) }) {
			x.record(o)
			if b := batches[i]; len(b) > 1 {
				x.triageBatch(b, o)
			} else if ctx.Err() == nil {
				x.reportNew(o)
				x.retryWithMissingValue(b[0], o, o.Failures...)
			}
		}
		x.Progress(x.renders)
	}
}

// record notes the branches that a render visited, and the templates that produced output.
func (x *exploration) record(o outcome) {
	maps.Copy(x.visited, o.visited)
	for _, d := range o.Documents {
		x.hasOutput[d.Template] = true
	}
}

// retryWithMissingValue looks for a failure that was caused by an empty value. If it finds one, it sets that value in
// the goal's plan and queues the goal again.
func (x *exploration) retryWithMissingValue(g goal, o outcome, failures ...*renderer.Failure) {
	for _, failure := range failures {
		if completed, found := x.sampler.addMissingValue(g.plan, o.Release, failure); found {
			g.plan = completed
			x.queue.add(g)
			return
		}
	}
}

// An outcome is the result of rendering and checking the chart with a plan applied.
type outcome struct {
	judge.Result
	plan    plan
	visited flow.Visits
}

// affectedTemplates returns the sorted names of the templates whose output a plan can change.
func (x *exploration) affectedTemplates(p plan) []string {
	reached := sets.New[string]()
	for name, reading := range x.chart.Readings {
		if reading.ChangesValues || x.affects(p, name) {
			reached.Insert(reading.Templates...)
		}
	}
	return sets.List(reached)
}

func (x *exploration) affects(p plan, template string) bool {
	reading := x.chart.Readings[template]
	return reading.APIs && len(p.apis) > 0 ||
		slices.ContainsFunc(p.assignments, func(a assignment) bool { return reading.DependsOn(a.key) })
}

// render renders only the templates that a plan affects, and reuses the initial output of the others.
func (x *exploration) render(p plan) outcome { return x.renderOnly(p, x.affectedTemplates(p)) }

// renderOnly renders the named templates with a plan applied, or all templates if none is named.
func (x *exploration) renderOnly(p plan, templates []string) outcome {
	values := x.base.Release.UserValues
	options := x.Options
	for _, a := range p.assignments {
		values = values.With(a.key, a.value)
	}
	options.APIVersions = slices.Concat(options.APIVersions, p.apis)
	release, err := x.Chart.Release(values, options)
	if err != nil {
		return outcome{plan: p} // Helm rejects the planned values
	}
	visited := flow.Visits{}
	output := release.Survey(visited, templates...)
	checker := x.checker
	checker.Validator = checker.Validator.WithCRDs(judge.CRDs(output.Documents)...)
	x.Secrets.AddDocuments(output.Documents)
	if len(templates) > 0 && len(visited) > 0 {
		for _, d := range x.start.Documents {
			if _, rendered := slices.BinarySearch(templates, d.Template); !rendered {
				output.Documents = append(output.Documents, d)
			}
		}
	}
	result, _ := checker.Output(output) // if a schema cannot be loaded, its kind is left unchecked
	result.Release = release
	return outcome{result, p, visited}
}
