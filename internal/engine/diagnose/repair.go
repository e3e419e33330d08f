package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/engine/meaning"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// A repair is a candidate edit that may remove a problem.
type repair struct {
	// edit has no file if the repair can only be a hint, as for a value that was set with a flag.
	edit textfile.Edit
	// values, if the repair changes a value, holds all the values after the change.
	values map[string]any
	hint   string
	intent intent
	// summary names the edit, such as "adding quotes", in a hint that says why it is not offered.
	summary string
	// valueChangeHint, if set, is the hint to give if the edit would change the field's own value.
	valueChangeHint string
	// origin is set if the mistake is somewhere other than where the problem was reported.
	origin renderer.Origin
	// layoutOnly is set if the edit only changes indentation or line breaks.
	layoutOnly bool
	// unlikely is set for a change of indentation that corrects neither of the two common mistakes: a line that is one
	// level off, or a forgotten indent. Such repairs are tried last.
	unlikely bool
	// aligns is set if, after the edit, an action indents its output to the action's own column.
	aligns bool
	// unaligns is set if an action indented its output to its own column before the edit, and no longer does.
	unaligns bool
	// restores is set if the edit brings back content that was lost because fromYaml could not parse it. Comparing
	// with the old document then says nothing about whether the edit is right.
	restores bool
	// message, if set, replaces the problem's message.
	message string
	// hasNoUserText is set if the new text repeats nothing that the user wrote, and so cannot reveal a secret.
	hasNoUserText bool

	// wantValue, if not nil, is a value that some field must hold after the edit.
	wantValue any
	// wantSameField is set if the field that holds wantValue must be in the schema, and have the same name as the
	// faulty field.
	wantSameField bool

	// outcome is the result of the repair's trial render.
	outcome outcome
	// sideEffect is set if the edit removes the problem but also changes something else.
	sideEffect *meaning.SideEffect
}

func replaceText(place renderer.Place, text, hint string) *repair {
	return &repair{edit: textfile.Edit{Place: place, NewText: text}, hint: hint}
}

// advice returns a repair that is only shown as a hint. values are the values as they would be if the user followed
// the hint, and are rendered to test it.
func advice(values map[string]any, hint string) *repair {
	return &repair{values: values, hint: hint, intent: advise}
}

func (r *repair) change() renderer.Change {
	if r.values != nil {
		return renderer.Change{Values: r.values}
	}
	// A change of layout can move lines from one item of a List to another.
	return renderer.Change{Edit: &r.edit, ItemOnly: r.intent != relayout}
}

// findRepair tries the candidate repairs for a problem, and records the first one that works in e.
func (d *diagnosis) findRepair(lp *locatedProblem, e *explanation) {
	e.unsearched = d.trials.exhausted()
	if e.unsearched || lp.Remote {
		return
	}
	if lp.Refused() && !lp.AcrossRelease && !lp.Document.Broken() && d.explainUnreadable(lp, e) {
		return
	}
	if lp.Document.Broken() && d.blameShape(lp, e) {
		return
	}
	if meant := misspeltInPatch(lp); meant != "" {
		e.hint = fmt.Sprintf("did you mean %q?", meant)
		return
	}
	candidates := slices.Concat(
		spellingRepairs(lp, e), d.shapeRepairs(lp, e.from), toYamlRepairs(lp, e.from),
		base64Repairs(lp, e.from), scalarTypeRepairs(lp, e), separatorRepairs(lp), missingKeyRepairs(lp, e))
	// Edits to a downloaded dependency can only be hints, so try the user's own files first.
	candidates = moveToEnd(candidates, func(r *repair) bool { return r.edit.File != nil && r.edit.File.Downloaded })
	for _, r := range candidates {
		if d.confirm(lp, r) {
			e.setRepair(lp, r)
			return
		}
	}
	if len(candidates) > 0 && lp.Suggestion != "" {
		e.hint = ""
	}
	d.warnAboutSideEffect(lp, e, candidates)
	if e.repair != nil || !mayBeLayout(lp) || e.from.inGoNotation() {
		return
	}
	ranked := d.rank(lp, e.from, append(d.reparsedRepairs(lp), layoutRepairs(lp, d.trials.problems[lp.Document])...))
	if r := d.confirmBest(lp, ranked); r != nil {
		e.setRepair(lp, r)
		return
	}
	d.warnAboutSideEffect(lp, e, ranked)
	if lp.Document.Broken() && len(ranked) > 0 {
		// This edit makes the document parse, so it is near the mistake, even though it is not a fix.
		e.origin = ranked[0].origin
		e.origin.Approximate = true
	}
}

// misspeltInPatch returns the field that an unknown field is a typo of, if the object has that field too but from
// another file. The misspelt key is then in a patch, which was meant to change the field. Otherwise it returns "".
func misspeltInPatch(lp *locatedProblem) string {
	if lp.Rule != validate.UnknownField {
		return ""
	}
	d, parent := lp.Document, lp.Path.Parent()
	fileOf := func(key string) *renderer.File { return d.Origin(d.Find(parent.Child(key)).Key).Written().File }
	if source := d.Source(); source == nil || !source.IsDerived() {
		return ""
	}
	for _, key := range slices.Sorted(maps.Keys(fieldpath.As[map[string]any](parent.At(d.Object())))) {
		if key != lp.Path.Field() && spelling.IsTypo(lp.Path.Field(), key) && fileOf(key) != fileOf(lp.Path.Field()) {
			return key
		}
	}
	return ""
}

// moveToEnd puts the items that isLate accepts after the others, and otherwise keeps their order.
func moveToEnd[T any](items []T, isLate func(T) bool) []T {
	late := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !isLate(item) })
	return append(slices.DeleteFunc(items, isLate), late...)
}

// warnAboutSideEffect adds a hint about the first candidate that removes the problem but has a side effect,
// because the reader may think of the same edit.
func (d *diagnosis) warnAboutSideEffect(lp *locatedProblem, e *explanation, candidates []*repair) {
	i := slices.IndexFunc(candidates, func(r *repair) bool { return r.sideEffect != nil })
	if i < 0 {
		return
	}
	r, effect := candidates[i], candidates[i].sideEffect
	if r.valueChangeHint == "" || len(effect.Path) == 0 || !hasProblem(d.problemsIn(effect.Old), lp.Rule, effect.Path) {
		e.hint = effect.Refusal(cmp.Or(r.summary, "the obvious edit"))
		return
	}
	// The edit alone would change the field's value, so only a hint is given. The repair is still recorded,
	// so that the other errors that it removes are merged into this finding.
	r.edit, r.hint = textfile.Edit{}, r.valueChangeHint
	if effect.Values != "" {
		r.hint += " (under " + effect.Values + ")"
	}
	e.setRepair(lp, r)
}

const maxConfirmations = 3

// confirmBest returns the first of the ranked repairs that confirm accepts, or nil.
func (d *diagnosis) confirmBest(lp *locatedProblem, ranked []*repair) *repair {
	for i, r := range firstN(ranked, maxConfirmations) {
		if (i == 0 || !d.trials.exhausted()) && d.confirm(lp, r) {
			return r
		}
	}
	return nil
}

// setRepair records r as the repair for the problem.
func (e *explanation) setRepair(lp *locatedProblem, r *repair) {
	e.repair, e.hint, e.message = r, r.hint, cmp.Or(e.message, r.message)
	if r.origin.File == nil {
		return
	}
	e.origin = r.origin
	// The line at which the parser failed, and the values on it, may have nothing to do with the mistake.
	isEdited := func(hop renderer.Hop) bool { return hop.Line() == r.origin.Line() }
	if lp.Document.Broken() && !slices.ContainsFunc(lp.traced.Route(lp.span.Start), isEdited) {
		e.from = valueSources{}
	}
}

// confirm reports whether a repair removes the problem, adds no error and has no side effect. If the side effects
// cannot be checked, it accepts the repair as a hint only.
func (d *diagnosis) confirm(lp *locatedProblem, r *repair) bool {
	if lp.traced.Rendered() && r.edit.File != lp.traced.Source() {
		r.outcome = d.trials.tryEverywhere(lp, r.change())
	} else if r.outcome.document == nil {
		r.outcome = d.trials.try(lp, r.change())
	}
	if !d.trials.isRepaired(lp, r.outcome) || !d.producesValue(lp, r) {
		return false
	}
	effect := d.sideEffect(lp, r)
	if r.intent == advise || effect != nil && effect.Unchecked {
		r.edit = textfile.Edit{}
		return true
	}
	r.sideEffect = effect
	return effect == nil
}

// mayBeLayout reports whether wrong indentation or line breaks could cause the problem.
func mayBeLayout(lp *locatedProblem) bool {
	if lp.AcrossRelease || lp.RunsOn || inspect.OverLimit(lp.traced) || lp.Exists == validate.InLaterVersion {
		return false
	}
	isConstraint := rule.Has(lp.Rule, rule.AboutConstraint) && lp.Rule != rule.DuplicateEntry
	return lp.structural() || isConstraint && lp.Refused() && !lp.isAboutScalar()
}
