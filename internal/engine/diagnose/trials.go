package diagnose

import (
	"maps"
	"slices"

	"helm-validate/internal/engine/admission"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// trials re-renders and re-checks with changes, and remembers what each repair cured.
type trials struct {
	judge.Result
	budget   int
	costs    map[string]int                  // of one render, by its templates
	printed  map[string][]*renderer.Document // by template
	known    map[sign]bool
	problems map[*renderer.Document][]judge.Problem
	cured    map[occurrence]cure
}

// A cure is a repair, as the other problems that it ends know it.
type cure struct {
	cause finding.Cause
	// ofValue is set if it changes a value, and no template.
	ofValue bool
}

// An occurrence is a problem in one of the checked documents.
type occurrence struct {
	document *renderer.Document
	sign     sign
}

// A sign identifies a problem across renders.
type sign struct{ template, resource, rule, path string }

func signOf(p judge.Problem) sign {
	return sign{p.Document.Template, p.Document.String(), p.Rule, p.Path.String()}
}

// anonymous still matches once an edit has changed the object's name.
func (s sign) anonymous() sign {
	s.resource = ""
	return s
}

func newTrials(result judge.Result) *trials {
	t := &trials{
		Result: result, budget: trialBudget, costs: map[string]int{}, printed: map[string][]*renderer.Document{},
		known: map[sign]bool{}, problems: map[*renderer.Document][]judge.Problem{}, cured: map[occurrence]cure{},
	}
	for _, d := range result.Documents {
		t.printed[d.Template] = append(t.printed[d.Template], d)
	}
	for _, p := range result.Problems {
		t.known[signOf(p).anonymous()] = true
		t.problems[p.Document] = append(t.problems[p.Document], p)
	}
	return t
}

// An outcome is how a symptom fares after a change.
type outcome struct {
	// document is the symptom's own. It is nil if the render failed, or no longer has it.
	document *renderer.Document
	problems []judge.Problem
	// replaced are the checked documents that were rendered again, and documents the new ones.
	replaced, documents []*renderer.Document
}

// try renders the symptom's own file. Several tries can run at once.
func (t *trials) try(s *symptom, change renderer.Change) outcome {
	documents, err := s.traced.Redo(change)
	if err != nil {
		return outcome{}
	} else if !s.traced.Rendered() {
		return t.judge(s, documents, []*renderer.Document{s.Document})
	}
	return t.judge(s, documents, t.renderedBy(s.Document.Template))
}

// tryEverywhere renders the whole release, for a change that other files can see.
func (t *trials) tryEverywhere(s *symptom, change renderer.Change) outcome {
	templates := slices.DeleteFunc(slices.Sorted(maps.Keys(t.printed)), func(name string) bool {
		return !slices.ContainsFunc(t.printed[name], func(d *renderer.Document) bool { return d.Release() == s.traced.Release() && d.Rendered() })
	})
	t.chargeRender(s.traced.Release(), templates...)
	documents, err := s.traced.Release().Redo(change, templates...)
	if err != nil {
		return outcome{}
	}
	return t.judge(s, documents, t.renderedBy(templates...))
}

func (t *trials) renderedBy(templates ...string) (documents []*renderer.Document) {
	for _, name := range templates {
		documents = append(documents, t.printed[name]...)
	}
	return documents
}

func (t *trials) judge(s *symptom, documents, replaced []*renderer.Document) outcome {
	recheck := t.Checker.Each
	if s.AcrossRelease {
		recheck = func(documents []*renderer.Document) ([]judge.Problem, error) { return t.Replacing(replaced, documents) }
	}
	problems, err := recheck(documents)
	if err != nil {
		return outcome{}
	}
	return outcome{s.traced.Among(documents), problems, replaced, documents}
}

// shows reports whether the symptom is still there.
func (o outcome) shows(s *symptom) bool {
	return o.document == nil || o.document.Broken() || slices.ContainsFunc(o.problems, func(p judge.Problem) bool {
		hidesIt := s.Stage != admission.None && p.Stage == admission.None && !p.Warning // an invalid object is not put to admission
		return p.Document == o.document && (hidesIt || p.Rule == s.Rule && slices.Equal(p.Path, s.Path))
	})
}

// newErrors returns the errors that the report did not have. Those of admission do not
// count: it sees only valid objects, so a right fix may bring them to light.
func (t *trials) newErrors(o outcome) []judge.Problem {
	return slices.DeleteFunc(slices.Clone(o.problems), func(p judge.Problem) bool {
		return !p.Refused() || p.Stage != admission.None || t.known[signOf(p).anonymous()]
	})
}

// repairs reports whether the symptom went away and no new error came. A document that did
// not parse may well have had other errors, but none of its shape.
func (t *trials) repairs(s *symptom, o outcome) bool {
	return !o.shows(s) && !slices.ContainsFunc(t.newErrors(o), func(p judge.Problem) bool {
		return !s.Document.Broken() || p.Document != o.document || isStructural(p.Problem)
	})
}

// remember notes the other problems that a repair cures, which are then the same finding.
func (t *trials) remember(r *repair, c cure) {
	remaining := map[sign]bool{}
	for _, p := range r.outcome.problems {
		remaining[signOf(p)], remaining[signOf(p).anonymous()] = true, true
	}
	names := map[string]bool{}
	for _, d := range r.outcome.documents {
		names[d.String()] = true
	}
	for _, d := range r.outcome.replaced {
		for _, p := range t.problems[d] {
			remains := remaining[signOf(p)] || !names[d.String()] && remaining[signOf(p).anonymous()]
			// No trial looks for these two kinds, so it shows nothing that they are absent.
			unseen := p.AcrossRelease || p.Remote
			if _, cured := t.cured[occurrence{d, signOf(p)}]; !cured && !unseen && !remains {
				t.cured[occurrence{d, signOf(p)}] = c
			}
		}
	}
}

// cureOf returns the repair of an earlier finding that ends the symptom too, or nil.
func (t *trials) cureOf(s *symptom) *cure {
	if c, cured := t.cured[occurrence{s.Document, signOf(s.Problem)}]; cured && !s.Remote {
		return &c
	}
	return nil
}
