package diagnose

import (
	"cmp"
	"slices"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/meaning"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// A repair is an edit that may make a symptom go away.
type repair struct {
	// edit has no file if the value to change was given with a flag.
	edit renderer.Edit
	// values are what an edit to a values file comes to.
	values map[string]any
	hint   string
	intent intent
	// summary names the edit in a hint that says why it is not offered, as in "adding quotes".
	summary string
	// ifValueChanges, if set, is the hint for when the edit would not keep the value of the field itself.
	ifValueChanges string
	// origin is set if the edit shows that the mistake is not where the symptom is.
	origin renderer.Origin
	// moves is set if the edit only changes where lines stand.
	moves bool
	// aligns is set if the edit makes an action indent its output as the action itself is indented.
	aligns bool
	// unaligns is set if the action did so before the edit, and no longer does.
	unaligns bool
	// restores is set if the edit brings back content that was lost, so that the document
	// says nothing of what was meant.
	restores bool
	// message, if set, replaces that of the problem.
	message string
	// ours is set if the new text holds nothing of the user's.
	ours bool

	// yields, unless nil, is what some field must hold after the edit.
	yields any
	// mustArrive is set if that field must be a declared one, named as the symptom's is.
	mustArrive bool

	outcome outcome
	// sideEffect is set if the edit ends the symptom, but does more than that.
	sideEffect *meaning.SideEffect
}

func (r *repair) change() renderer.Change {
	if r.values != nil {
		return renderer.Change{Values: r.values}
	}
	return renderer.Change{Edit: &r.edit}
}

// findRepair offers a hint that is an edit only once the edit has been seen to work.
func (d *diagnosis) findRepair(s *symptom, e *explanation) {
	if e.unsearched = d.trials.exhausted(); e.unsearched || s.Remote {
		return
	}
	if s.Refused() && !s.AcrossRelease && !s.Document.Broken() && d.mendUnreadable(s, e) {
		return
	}
	if s.Document.Broken() && d.blameShape(s, e) {
		return
	}
	candidates := slices.Concat(
		respellings(s, e), d.reshapings(s, e.supply), serialisings(s, e.supply),
		encodings(s, e.supply), requotings(s, e), separators(s))
	// An edit to the user's own files is better than one that can only be a hint.
	slices.SortStableFunc(candidates, func(a, b *repair) int { return a.downloadRank() - b.downloadRank() })
	for _, r := range candidates {
		if d.confirm(s, r) {
			e.adopt(s, r)
			return
		}
	}
	if len(candidates) > 0 && s.Suggestion != "" {
		e.hint = ""
	}
	d.explainRefusal(s, e, candidates)
	if e.repair != nil || !mayBeLayout(s) || e.supply.inGoNotation() {
		return
	}
	ranked := d.rank(s, e.supply, append(d.reparsedLayouts(s), layouts(s, d.trials.problems[s.Document])...))
	if r := d.confirmBest(s, ranked); r != nil {
		e.adopt(s, r)
		return
	}
	d.explainRefusal(s, e, ranked)
	if s.Document.Broken() && len(ranked) > 0 {
		// It parses after this edit, though something else is wrong too.
		e.origin = ranked[0].origin
		e.origin.Approximate = true
	}
}

func (r *repair) downloadRank() int {
	if r.edit.File != nil && r.edit.File.Downloaded {
		return 1
	}
	return 0
}

// explainRefusal warns of the first edit that would end the symptom, and has a side effect. The
// reader may well think of the same edit.
func (d *diagnosis) explainRefusal(s *symptom, e *explanation, candidates []*repair) {
	i := slices.IndexFunc(candidates, func(r *repair) bool { return r.sideEffect != nil })
	if i < 0 {
		return
	}
	r, effect := candidates[i], candidates[i].sideEffect
	if r.ifValueChanges == "" || !d.hasSameProblem(s, effect.Difference) {
		e.hint = "there is no safe fix: " + cmp.Or(r.summary, "the edit that ends this") + " would " + effect.String()
		return
	}
	// The edit is needed, and is not enough. As a hint it still joins the errors that it would end.
	r.edit, r.hint = renderer.Edit{}, r.ifValueChanges
	if effect.Values != "" {
		r.hint += " (under " + effect.Values + ")"
	}
	e.adopt(s, r)
}

// hasSameProblem reports whether a field that differs breaks the same rule as the symptom.
func (d *diagnosis) hasSameProblem(s *symptom, difference meaning.Difference) bool {
	return len(difference.Path) > 0 && slices.ContainsFunc(d.problemsIn(difference.Old), func(p judge.Problem) bool {
		return p.Rule == s.Rule && slices.Equal(p.Path, difference.Path)
	})
}

const mostConfirmations = 3

// confirmBest returns the first of the ranked edits that holds everywhere, or nil.
func (d *diagnosis) confirmBest(s *symptom, ranked []*repair) *repair {
	for i, r := range ranked[:min(len(ranked), mostConfirmations)] {
		if (i == 0 || !d.trials.exhausted()) && d.confirm(s, r) {
			return r
		}
	}
	return nil
}

func (e *explanation) adopt(s *symptom, r *repair) {
	e.repair, e.hint, e.message = r, r.hint, cmp.Or(e.message, r.message)
	if r.origin.File == nil {
		return
	}
	e.origin = r.origin
	// The line at which the parser gave up may have nothing to do with the mistake.
	isEdited := func(hop renderer.Hop) bool { return hop.Line() == r.origin.Line() }
	if s.Document.Broken() && !slices.ContainsFunc(s.traced.Route(s.span.Start), isEdited) {
		e.supply = supply{}
	}
}

// confirm reports whether a repair ends the symptom, brings no new error and has no side effect.
func (d *diagnosis) confirm(s *symptom, r *repair) bool {
	if s.traced.Rendered() && r.edit.File != s.traced.Source() {
		r.outcome = d.trials.tryEverywhere(s, r.change())
	} else if r.outcome.document == nil {
		d.trials.charge(s)
		r.outcome = d.trials.try(s, r.change())
	}
	if !d.trials.repairs(s, r.outcome) || !d.delivers(s, r) {
		return false
	}
	effect := d.sideEffect(s, r)
	if r.intent == advise || effect != nil && effect.Unchecked {
		r.edit = renderer.Edit{}
		return true
	}
	r.sideEffect = effect
	return effect == nil
}

func mayBeLayout(s *symptom) bool {
	if s.AcrossRelease || s.RunsOn || inspect.OverLimit(s.traced) || s.Known == validate.InLaterVersion {
		return false
	}
	ofFields := rule.Has(s.Rule, rule.AboutConstraint) && s.Rule != rule.DuplicateEntry
	return s.structural() || ofFields && s.Refused() && !s.plainValue()
}
