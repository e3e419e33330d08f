package explore

import (
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/chartindex"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
)

// A triage decides what to do with each goal of a batch after its render. Its three sets identify goals by
// [goal.flags]. A goal that is in none of them is done.
type triage struct {
	*exploration
	batch    batch
	outcome  outcome
	suspects map[string]bool // may have caused a new problem
	blocked  map[string]bool // need a template that failed, perhaps because of another goal
	refused  map[string]bool // would make a template fail even if rendered alone
}

// triageBatch queues the goals that may have caused a new problem, to be rendered without the rest of
// the batch. It also queues the goals that a failing template kept from being tested.
func (x *exploration) triageBatch(b batch, o outcome) {
	t := triage{x, b, o, map[string]bool{}, map[string]bool{}, map[string]bool{}}
	if o.Release == nil {
		x.queue.split(b)
		return
	}
	for _, f := range o.Failures {
		isSame := func(known *renderer.Failure) bool { return failureSignature(known) == failureSignature(f) }
		if !slices.ContainsFunc(x.start.Failures, isSame) {
			t.failure(f)
		}
	}
	for _, p := range o.Problems {
		t.problem(p)
	}
	x.queue.split(b.among(t.suspects))
	for _, g := range b.among(t.blocked) {
		if !t.suspects[g.flags] && !t.refused[g.flags] {
			x.queue.retry(g)
		}
	}
}

// failure classifies the goals that are involved in an error from Helm.
func (t triage) failure(f *renderer.Failure) {
	affected := t.batch
	keys := []fieldpath.Path{f.Key}
	if f.Rule != renderer.ValuesSchema {
		affected = t.affecting(f.Template)
		keys = append(t.guardsOf(f), keysOf(inspect.FailureInputs(t.outcome.Release, f))...)
	}
	// If a template only validates values and prints nothing, its failure blocks only its own later branches.
	onlyChecks := f.Rule == renderer.ChartRefusal && !t.hasOutput[f.Template]
	for _, g := range affected {
		if !onlyChecks || !t.visited[g.branch] && f.Origin.File != nil && g.file == f.Origin.File.Path {
			t.blocked[g.flags] = true
		}
	}
	culprits := affected.changing(keys)
	// failsAlone reports whether a goal would cause the failure without the rest of the batch. That is assumed if the
	// goal changes each of the keys that any goal changes.
	failsAlone := func(g goal) bool {
		return !slices.ContainsFunc(keys, func(key fieldpath.Path) bool {
			return !g.changes(key) && len(culprits.changing([]fieldpath.Path{key})) > 0
		})
	}
	for _, g := range affected.narrowedTo(keys) {
		switch {
		case g.canBlameChartForFailure(f) && !t.seen.Has(failureSignature(f)), len(culprits) == 0 && !onlyChecks:
			t.suspects[g.flags] = true
		case len(culprits) > 0 && (failsAlone(g) || g.hasGuesses()):
			t.refused[g.flags] = true
			t.retryWithMissingValue(g, t.outcome, f)
		}
	}
}

// guardsOf returns the keys tested by the last branch that was entered before a failure, and before
// each call that led to it.
func (t triage) guardsOf(f *renderer.Failure) (keys []fieldpath.Path) {
	for _, place := range append([]renderer.Place{f.Origin.Place}, f.Origin.Callers...) {
		if place.File == nil {
			continue
		}
		line, _ := place.Position()
		var last []fieldpath.Path
		lastLine := 0
		for _, branch := range t.chart.Branches {
			isCloser := branch.File == place.File.Path && lastLine <= branch.Line && branch.Line <= line
			if isCloser && t.outcome.visited[branch.First] {
				last, lastLine = branch.Guards(), branch.Line
			}
		}
		keys = append(keys, last...)
	}
	return keys
}

// problem classifies the goals that are involved in a problem with a rendered document.
func (t triage) problem(p judge.Problem) {
	d := p.Document
	wasBroken := func(known *renderer.Document) bool { return known.Template == d.Template && known.Broken() }
	switch {
	case d.Broken() && slices.ContainsFunc(t.start.Documents, wasBroken): // it was invalid YAML from the start
	case d.Broken():
		affected := t.affecting(d.Template)
		mark(t.blocked, affected)
		mark(t.suspects, affected.narrowedTo(sourceKeys(p)))
	case !isReportable(p) || t.seen.Has(problemSignature(p)) || t.outcome.comesFromGuess(p):
	case p.AcrossRelease:
		mark(t.suspects, t.batch.ableToBlame(p))
	default:
		mark(t.suspects, t.affecting(d.Template).narrowedTo(sourceKeys(p)).ableToBlame(p))
	}
}

// affecting returns the goals that can change a template's output, or all goals if template is "".
func (t triage) affecting(template string) batch {
	return slices.DeleteFunc(slices.Clone(t.batch), func(g goal) bool {
		return template != "" && !t.affects(g.plan, template)
	})
}

func mark(set map[string]bool, b batch) {
	for _, g := range b {
		set[g.flags] = true
	}
}

// sourceKeys returns the keys of the values that the field with the problem may have been printed from.
func sourceKeys(p judge.Problem) []fieldpath.Path {
	if d := p.Document; d.Broken() {
		offset, _ := d.Defect()
		return keysOf(d.Inputs(renderer.Span{Start: offset, End: min(offset+1, len(d.Text))}))
	}
	entry := p.Document.Find(p.Path)
	if len(entry.Path) < len(p.Path) {
		return nil
	}
	keys := keysOf(p.Document.Inputs(entry.Key))
	if entry.Value.End == 0 && entry.Path.At(p.Document.Object()) == nil { // an action may have printed nothing
		line, _, _ := strings.Cut(p.Document.Text[entry.Key.Start:], "\n")
		keys = keysOf(p.Document.Inputs(renderer.Span{Start: entry.Key.Start, End: entry.Key.Start + len(line)}))
	}
	if entry.Value.End > 0 && !p.AtKey {
		keys = append(keys, keysOf(p.Document.Inputs(entry.Value))...)
	}
	return keys
}

func keysOf(inputs []chartindex.Input) (keys []fieldpath.Path) {
	for _, input := range inputs {
		keys = append(keys, input.Key)
	}
	return keys
}
