package explore

import (
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
)

// A triage sorts the goals of a batch by what its render met. Those that it does not name are done.
type triage struct {
	*exploration
	batch   batch
	outcome outcome
	// suspects may have caused something new, and spoilt were kept from their templates by others.
	suspects, spoilt, refused map[string]bool // by their flags
}

// sortOut finds the goals behind what is new in a batch, so that they are tried without the rest.
func (x *exploration) sortOut(b batch, o outcome) {
	t := triage{x, b, o, map[string]bool{}, map[string]bool{}, map[string]bool{}}
	if o.Release == nil {
		x.agenda.split(b)
		return
	}
	for _, f := range o.Failures {
		if !slices.ContainsFunc(x.start.Failures, func(known *renderer.Failure) bool { return failureSign(known) == failureSign(f) }) {
			t.failure(f)
		}
	}
	for _, p := range o.Problems {
		t.problem(p)
	}
	x.agenda.split(b.among(t.suspects))
	for _, g := range b.among(t.spoilt) {
		if !t.suspects[g.flags] && !t.refused[g.flags] {
			x.agenda.again(g)
		}
	}
}

func (t triage) failure(f *renderer.Failure) {
	affected, keys := t.batch, []fieldpath.Path{f.Key}
	if f.Rule != renderer.ValuesSchema {
		affected, keys = t.reaching(f.Template), append(t.guardsOf(f), keysOf(t.outcome.Release.Inputs(f))...)
	}
	// A template that only checks the values hides nothing but its own later branches.
	onlyChecks := f.Rule == renderer.ChartRefusal && !t.prints[f.Template]
	for _, g := range affected {
		if !onlyChecks || !t.visited[g.branch] && f.Origin.File != nil && g.file == f.Origin.File.Path {
			t.spoilt[g.flags] = true
		}
	}
	culprits := affected.changing(keys)
	// suffices reports whether a goal makes all the changes behind the failure, and so fails alone too.
	suffices := func(g goal) bool {
		return !slices.ContainsFunc(keys, func(key fieldpath.Path) bool {
			return !g.changes(key) && len(culprits.changing([]fieldpath.Path{key})) > 0
		})
	}
	for _, g := range affected.narrowedTo(keys) {
		switch {
		case g.canProveFailure(f) && !t.judged[failureSign(f)], len(culprits) == 0 && !onlyChecks:
			t.suspects[g.flags] = true
		case len(culprits) > 0 && (suffices(g) || g.guesses()):
			t.refused[g.flags] = true
			t.complete(g, t.outcome, f)
		}
	}
}

// guardsOf returns the keys that decide on the last branch that was entered before a failure.
func (t triage) guardsOf(f *renderer.Failure) (keys []fieldpath.Path) {
	for _, place := range append([]renderer.Place{f.Origin.Place}, f.Origin.Callers...) {
		if place.File == nil {
			continue
		}
		line, _ := place.Position()
		var last []fieldpath.Path
		lastLine := 0
		for _, branch := range t.chart.Branches {
			if branch.File == place.File.Path && lastLine <= branch.Line && branch.Line <= line && t.outcome.visited[branch.First] {
				last, lastLine = branch.Guards(), branch.Line
			}
		}
		keys = append(keys, last...)
	}
	return keys
}

func (t triage) problem(p judge.Problem) {
	d := p.Document
	wasBroken := func(known *renderer.Document) bool { return known.Template == d.Template && known.Broken() }
	switch {
	case d.Broken() && slices.ContainsFunc(t.start.Documents, wasBroken):
	case d.Broken():
		affected := t.reaching(d.Template)
		mark(t.spoilt, affected)
		mark(t.suspects, affected.narrowedTo(keysBehind(p)))
	case !isReportable(p) || t.judged[problemSign(p)] || t.outcome.isInvented(p):
	case p.AcrossRelease:
		mark(t.suspects, t.batch.proving(p))
	default:
		mark(t.suspects, t.reaching(d.Template).narrowedTo(keysBehind(p)).proving(p))
	}
}

func (t triage) reaching(template string) batch {
	return slices.DeleteFunc(slices.Clone(t.batch), func(g goal) bool { return template != "" && !t.reaches(g.plan, template) })
}

func mark(set map[string]bool, b batch) {
	for _, g := range b {
		set[g.flags] = true
	}
}

// keysBehind returns those that the text of a problem's field may have come from.
func keysBehind(p judge.Problem) []fieldpath.Path {
	if d := p.Document; d.Broken() {
		offset, _ := d.Defect()
		return keysOf(d.Inputs(renderer.Span{Start: offset, End: min(offset+1, len(d.Text))}))
	}
	entry := p.Document.Find(p.Path)
	if len(entry.Path) < len(p.Path) {
		return nil
	}
	keys := keysOf(p.Document.Inputs(entry.Key))
	if entry.Value.End > 0 && !p.AtKey {
		keys = append(keys, keysOf(p.Document.Inputs(entry.Value))...)
	}
	return keys
}

func keysOf(inputs []renderer.Input) (keys []fieldpath.Path) {
	for _, input := range inputs {
		keys = append(keys, input.Key)
	}
	return keys
}
