package diagnose

import (
	"reflect"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/meaning"
	"helm-validate/renderer"
)

// An intent is the kind of difference that a repair is meant to make. Any other difference is a side effect.
// The zero intent gives the faulty field the type or the spelling that its author meant.
type intent int

const (
	// reshape turns the faulty field into a map or a list.
	reshape intent = iota + 1
	// relayout changes how lines are broken or indented, and so may move many fields.
	relayout
	// renameValue corrects the spelling of a key in the values. Every effect of the correct key is intended.
	renameValue
	// advise marks a repair that is shown as a hint and never applied.
	advise
)

// sideEffect returns the reason why a repair must not be offered although it removes the problem, or nil.
func (d *diagnosis) sideEffect(lp *locatedProblem, r *repair) *meaning.SideEffect {
	intended := func(difference meaning.Difference) bool { return d.intends(lp, r, difference) }
	switch {
	case r.intent == advise, r.intent == renameValue && r.edit.File == nil:
		return nil
	case !lp.traced.Rendered():
		return meaning.CheckManifest(lp.traced, r.change(), r.outcome.documents, intended)
	case r.intent == renameValue && repeatsKey(r.edit):
		return &meaning.SideEffect{Unchecked: true} // we cannot tell which of the two values is meant
	case r.intent == renameValue:
		// Check that no template reads the misspelt key: renaming it to an unused name must make no difference.
		unread := textfile.Edit{Place: r.edit.Place, NewText: "unreadKey"}
		return d.meaning.Check(renderer.Change{Edit: &unread}, intended)
	case r.edit.File != nil:
		return d.meaning.Check(renderer.Change{Edit: &r.edit}, intended)
	}
	return d.meaning.Check(r.change(), intended)
}

// repeatsKey reports whether an edit adds a duplicate key to a values file.
func repeatsKey(edit textfile.Edit) bool {
	_, before, _ := yamldoc.Read(edit.File.Text) // a file that does not parse counts as having no duplicates
	_, after, _ := yamldoc.Read(edit.Apply(edit.File.Text, 0))
	return len(after) > len(before)
}

// intends reports whether the repair is meant to make a difference. The difference may be in the output of any
// template, under any set of values.
func (d *diagnosis) intends(lp *locatedProblem, r *repair, difference meaning.Difference) bool {
	if difference.Old == nil { // a new object, which may have been merged into another or lost in invalid YAML
		wasHidden := lp.RunsOn || lp.Document.Broken() || r.restores
		return r.intent == relayout && wasHidden && difference.New.Template == lp.Document.Template
	}
	if len(difference.Path) == 0 {
		return false
	}
	problems := d.problemsIn(difference.Old)
	if r.intent == relayout {
		// A field that only appears had been lost, for example in a comment. A moved field also shows up as removed.
		isRestored := difference.Before == nil || r.restores && slices.Contains(difference.Path, fromYamlError)
		return isRestored || d.removesProblem(problems, difference.New)
	}
	return slices.ContainsFunc(problems, func(p judge.Problem) bool { return r.corrects(p, difference) })
}

// corrects reports whether a difference corrects the problem p and does nothing more.
func (r *repair) corrects(p judge.Problem, difference meaning.Difference) bool {
	switch {
	case p.AtKey && slices.Equal(p.Path, difference.Path):
		return difference.After == nil // the misspelt key is removed
	case p.AtKey && slices.Equal(p.Path.Parent(), difference.Path.Parent()):
		// Accept the addition of the correct key, if it has the misspelt key's value.
		value := p.Path.At(meaning.Decoded(difference.Old))
		return difference.Before == nil && reflect.DeepEqual(value, difference.After)
	case r.intent == reshape:
		return p.Path.Overlaps(difference.Path)
	case !slices.Equal(p.Path, difference.Path):
		return false
	case p.Certain && difference.After == p.Suggestion:
		return true
	}
	return meaning.AsWritten(difference)
}

// removesProblem reports whether at least one of a document's problems is gone after an edit.
func (d *diagnosis) removesProblem(before []judge.Problem, after *renderer.Document) bool {
	remaining := d.problemsIn(after)
	return slices.ContainsFunc(before, func(p judge.Problem) bool { return !hasProblem(remaining, p.Rule, p.Path) })
}

func hasProblem(problems []judge.Problem, rule string, path renderer.Path) bool {
	matches := func(p judge.Problem) bool { return p.Rule == rule && slices.Equal(p.Path, path) }
	return slices.ContainsFunc(problems, matches)
}

// problemsIn returns the problems of a document, which may come from any render.
func (d *diagnosis) problemsIn(document *renderer.Document) []judge.Problem {
	return d.judged.Get(document, func() []judge.Problem {
		// If the check fails, the list of problems is empty, so every difference counts as a side effect.
		problems, _ := d.Checker.Each([]*renderer.Document{document})
		// The checks that compare a release's documents are not run again. Their problems carry over if the field is
		// unchanged.
		for _, reported := range d.trials.byTemplate[document.Template] {
			for _, p := range d.trials.problems[reported] {
				is, present := p.Path.Get(document.Object())
				if p.AcrossRelease && present && reflect.DeepEqual(p.Path.At(reported.Object()), is) {
					problems = append(problems, p)
				}
			}
		}
		return problems
	})
}

// producesValue reports whether the trial render contains the value that the repair is meant to produce.
func (d *diagnosis) producesValue(lp *locatedProblem, r *repair) bool {
	if r.wantValue == nil {
		return true
	}
	after := r.outcome.document.Object()
	for path, field := range fieldpath.Walk(after) {
		if field == nil || !similar(r.wantValue, field) {
			continue
		}
		isNew := !similar(r.wantValue, path.At(lp.traced.Object()))
		if !r.wantSameField || path.Field() == lp.Path.Field() && isNew && d.declares(after, path) {
			return true
		}
	}
	return false
}
