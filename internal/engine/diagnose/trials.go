package diagnose

import (
	"maps"
	"slices"
	"sync/atomic"

	"helm-validate/internal/base/once"
	"helm-validate/internal/engine/admission"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/meaning"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// trials runs trial renders: it renders and checks documents again with a change. It also remembers which problems
// each repair removed.
type trials struct {
	judge.Result
	spent      atomic.Int64                    // how much of trialBudget is used
	costs      once.PerKey[string, int]        // the cost of a render, by its list of templates
	byTemplate map[string][]*renderer.Document // the checked documents, by template
	known      map[problemID]bool              // the problems that are already in the report
	problems   map[*renderer.Document][]judge.Problem
	alsoFixed  map[occurrence]sharedFix
}

// A sharedFix describes a repair that removes other problems besides its own. Those problems take its cause, so that
// they are merged into one finding.
type sharedFix struct {
	cause finding.Cause
	// editsValue is set if the repair changes a value rather than a template.
	editsValue bool
}

// An occurrence is a problem in one of the checked documents.
type occurrence struct {
	document *renderer.Document
	id       problemID
}

// A problemID identifies a problem across renders.
type problemID struct{ template, resource, rule, path string }

func idOf(p judge.Problem) problemID {
	return problemID{p.Document.Template, p.Document.String(), p.Rule, p.Path.String()}
}

// anonymous returns the id without the resource, so that it still matches if an edit renames the object.
func (id problemID) anonymous() problemID {
	id.resource = ""
	return id
}

func newTrials(result judge.Result) *trials {
	t := &trials{
		Result: result, byTemplate: meaning.ByTemplate(result.Documents), known: map[problemID]bool{},
		problems: map[*renderer.Document][]judge.Problem{}, alsoFixed: map[occurrence]sharedFix{},
	}
	for _, p := range result.Problems {
		t.known[idOf(p).anonymous()] = true
		t.problems[p.Document] = append(t.problems[p.Document], p)
	}
	return t
}

// An outcome is the result of a trial render.
type outcome struct {
	// document is the new version of the problem's document. It is nil if the render failed or no longer has it.
	document *renderer.Document
	problems []judge.Problem
	// replaced holds the checked documents that were rendered again, and documents their new versions.
	replaced, documents []*renderer.Document
}

// try renders the problem's own template with a change, and charges the budget. It is safe for concurrent use.
func (t *trials) try(lp *locatedProblem, change renderer.Change) outcome {
	t.charge(lp)
	documents, err := lp.traced.Redo(change)
	if err != nil {
		return outcome{}
	} else if !lp.traced.Rendered() {
		return t.judge(lp, documents, []*renderer.Document{lp.Document})
	}
	return t.judge(lp, documents, t.renderedBy(lp.Document.Template))
}

// tryEverywhere renders the whole release, for a change that can affect other templates.
func (t *trials) tryEverywhere(lp *locatedProblem, change renderer.Change) outcome {
	inRelease := func(d *renderer.Document) bool { return d.Release() == lp.traced.Release() && d.Rendered() }
	templates := slices.DeleteFunc(slices.Sorted(maps.Keys(t.byTemplate)), func(name string) bool {
		return !slices.ContainsFunc(t.byTemplate[name], inRelease)
	})
	t.chargeRender(lp.traced.Release(), templates...)
	documents, err := lp.traced.Release().Redo(change, templates...)
	if err != nil {
		return outcome{}
	}
	return t.judge(lp, documents, t.renderedBy(templates...))
}

// renderedBy returns the checked documents of some templates.
func (t *trials) renderedBy(templates ...string) (documents []*renderer.Document) {
	for _, name := range templates {
		documents = append(documents, t.byTemplate[name]...)
	}
	return documents
}

// judge checks the documents of a trial render. replaced holds the earlier versions of those documents.
func (t *trials) judge(lp *locatedProblem, documents, replaced []*renderer.Document) outcome {
	recheck := t.Checker.Each
	if lp.AcrossRelease {
		recheck = func(redone []*renderer.Document) ([]judge.Problem, error) { return t.Replacing(replaced, redone) }
	}
	problems, err := recheck(documents)
	if err != nil {
		return outcome{}
	}
	return outcome{lp.traced.Among(documents), problems, replaced, documents}
}

// stillHas reports whether the problem remains after the trial render. It also returns true if there is no way to
// tell, because the document is now missing or invalid.
func (o outcome) stillHas(lp *locatedProblem) bool {
	return o.document == nil || o.document.Broken() || slices.ContainsFunc(o.problems, func(p judge.Problem) bool {
		// Admission control never sees an invalid object, so a validation error would hide a problem that it
		// reported.
		hidesIt := lp.Stage != admission.None && p.Stage == admission.None && !p.Warning
		return p.Document == o.document && (hidesIt || p.Rule == lp.Rule && slices.Equal(p.Path, lp.Path))
	})
}

// newErrors returns the errors that the trial added. Admission errors do not count: admission sees only valid
// objects, so a correct fix can uncover them.
func (t *trials) newErrors(o outcome) []judge.Problem {
	return slices.DeleteFunc(slices.Clone(o.problems), func(p judge.Problem) bool {
		return !p.Refused() || p.Stage != admission.None || t.known[idOf(p).anonymous()]
	})
}

// isRepaired reports whether the problem is gone and the trial added no error. A document that did not parse before
// may reveal other errors, as long as they are not structural.
func (t *trials) isRepaired(lp *locatedProblem, o outcome) bool {
	return !o.stillHas(lp) && !slices.ContainsFunc(t.newErrors(o), func(p judge.Problem) bool {
		return !lp.Document.Broken() || p.Document != o.document || isStructural(p.Problem)
	})
}

// remember records the other problems that a repair removes, so that they are merged into its finding.
func (t *trials) remember(r *repair, fix sharedFix) {
	remaining := map[problemID]bool{}
	for _, p := range r.outcome.problems {
		remaining[idOf(p)], remaining[idOf(p).anonymous()] = true, true
	}
	names := map[string]bool{}
	for _, d := range r.outcome.documents {
		names[d.String()] = true
	}
	for _, d := range r.outcome.replaced {
		for _, p := range t.problems[d] {
			remains := remaining[idOf(p)] || !names[d.String()] && remaining[idOf(p).anonymous()]
			// A trial render does not look for problems that need the whole release or a cluster, so they may still
			// exist.
			unseen := p.AcrossRelease || p.Remote
			if _, alsoFixed := t.alsoFixed[occurrence{d, idOf(p)}]; !alsoFixed && !unseen && !remains {
				t.alsoFixed[occurrence{d, idOf(p)}] = fix
			}
		}
	}
}

// sharedFixOf returns the repair of an earlier finding that also removes this problem, or nil.
func (t *trials) sharedFixOf(lp *locatedProblem) *sharedFix {
	if fix, alsoFixed := t.alsoFixed[occurrence{lp.Document, idOf(lp.Problem)}]; alsoFixed && !lp.Remote {
		return &fix
	}
	return nil
}
