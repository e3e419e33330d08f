package diagnose

import (
	"slices"
	"time"

	"helm-validate/internal/engine/finding"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
)

// The search for causes and repairs is bounded by the work done, so that a report is
// the same on every machine. Work is counted in bytes of YAML.
const (
	trialBudget = 8 << 20
	// renderCost is what a render takes besides reading its output.
	renderCost = 24 << 10
	// trialTime is for the chart that makes an RSA key in each render, which no count foresees.
	trialTime = 3 * time.Second
	// memberCost is what each document takes in the checks across a release.
	memberCost = 256
)

// trials re-renders and re-checks with changes, and remembers what each repair cured.
type trials struct {
	judge.Result
	budget   int
	deadline time.Time
	printed  map[string]int // bytes, by template
	known    map[sign]bool
	problems map[*renderer.Document][]judge.Problem
	cured    map[*renderer.Document][]cure
}

type cure struct {
	sign  sign
	cause finding.Cause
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
		Result: result, budget: trialBudget, deadline: time.Now().Add(trialTime), known: map[sign]bool{},
		problems: map[*renderer.Document][]judge.Problem{}, cured: map[*renderer.Document][]cure{},
	}
	t.printed = map[string]int{}
	for _, d := range result.Documents {
		t.printed[d.Template] += len(d.Text)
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
	// replaced are the checked documents that were rendered again.
	replaced []*renderer.Document
}

func (t *trials) exhausted() bool { return t.budget <= 0 || time.Now().After(t.deadline) }

func (t *trials) charge(s *symptom) {
	if s.traced.Rendered() {
		t.budget -= renderCost + t.printed[s.traced.Template]
	} else {
		t.budget -= len(s.traced.Text)
	}
	if s.AcrossRelease {
		t.budget -= len(t.Documents) * memberCost
	}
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
	var templates []string
	for _, d := range t.Documents {
		if d.Release() == s.traced.Release() && d.Rendered() && !slices.Contains(templates, d.Template) {
			templates = append(templates, d.Template)
			t.budget -= t.printed[d.Template]
		}
	}
	t.budget -= 2 * renderCost
	documents, err := s.traced.Release().Redo(change, templates...)
	if err != nil {
		return outcome{}
	}
	return t.judge(s, documents, t.renderedBy(templates...))
}

func (t *trials) renderedBy(templates ...string) []*renderer.Document {
	return slices.DeleteFunc(slices.Clone(t.Documents), func(d *renderer.Document) bool { return !slices.Contains(templates, d.Template) })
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
	return outcome{s.traced.Among(documents), problems, replaced}
}

// shows reports whether the symptom is still there.
func (o outcome) shows(s *symptom) bool {
	return o.document == nil || o.document.Broken() || slices.ContainsFunc(o.problems, func(p judge.Problem) bool {
		return p.Document == o.document && p.Rule == s.Rule && slices.Equal(p.Path, s.Path)
	})
}

// newErrors returns the errors that the report did not have.
func (t *trials) newErrors(o outcome) []judge.Problem {
	return slices.DeleteFunc(slices.Clone(o.problems), func(p judge.Problem) bool {
		return p.Warning || t.known[signOf(p).anonymous()]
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
func (t *trials) remember(r *repair, cause finding.Cause) {
	remaining := map[sign]bool{}
	for _, p := range r.outcome.problems {
		remaining[signOf(p).anonymous()] = true
	}
	for _, d := range r.outcome.replaced {
		for _, p := range t.problems[d] {
			if !p.AcrossRelease && !remaining[signOf(p).anonymous()] {
				t.cured[d] = append(t.cured[d], cure{signOf(p), cause})
			}
		}
	}
}

// cureOf returns the cause of the finding whose repair also cures the symptom, or nil.
func (t *trials) cureOf(s *symptom) *finding.Cause {
	for _, c := range t.cured[s.Document] {
		if c.sign == signOf(s.Problem) {
			return &c.cause
		}
	}
	return nil
}
