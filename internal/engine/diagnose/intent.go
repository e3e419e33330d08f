package diagnose

import (
	"reflect"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/meaning"
	"helm-validate/renderer"
)

// An intent is the kind of difference that a repair is meant to make. Any other is a side effect.
type intent int

const (
	// rewrite gives the field at fault the type or the spelling that its author meant.
	rewrite intent = iota
	// reshape makes a map or a list of the field at fault.
	reshape
	// relayout changes how lines are broken or indented, and so may move many fields.
	relayout
	// renameValue respells a key of the values, which then has all the effects of the right key.
	renameValue
	// advise is for a repair that is only ever a hint.
	advise
)

// sideEffect returns why a repair that ends its symptom must not be offered, or nil.
func (d *diagnosis) sideEffect(s *symptom, r *repair) *meaning.SideEffect {
	intended := func(difference meaning.Difference) bool { return d.intends(s, r, difference) }
	switch {
	case r.intent == advise:
		return nil
	case !s.traced.Rendered():
		return meaning.CheckManifest(s.traced, r.outcome.documents, intended)
	case r.intent == renameValue:
		return d.sideEffectOfRename(r, intended)
	case r.edit.File != nil:
		return d.meaning.Check(renderer.Change{Edit: &r.edit}, intended)
	}
	return d.meaning.Check(r.change(), intended)
}

// sideEffectOfRename checks that nothing relies on the old name, by trying one that no template reads.
func (d *diagnosis) sideEffectOfRename(r *repair, intended meaning.Intended) *meaning.SideEffect {
	if r.edit.File == nil {
		return nil
	}
	if repeatsKey(r.edit) {
		return &meaning.SideEffect{Unchecked: true} // which of the two values is meant is not known
	}
	unread := renderer.Edit{Place: r.edit.Place, NewText: "unreadKey"}
	return d.meaning.Check(renderer.Change{Edit: &unread}, intended)
}

// repeatsKey reports whether an edit gives a map of a values file the same key twice.
func repeatsKey(edit renderer.Edit) bool {
	text := edit.File.Text
	_, before, _ := yamldoc.Read(text) // a file that cannot be read has no duplicates either way
	_, after, _ := yamldoc.Read(text[:edit.Start] + edit.NewText + text[edit.End:])
	return len(after) > len(before)
}

// intends reports whether a difference is one that the repair is meant to make. The documents may
// be those of any template, under any values.
func (d *diagnosis) intends(s *symptom, r *repair, difference meaning.Difference) bool {
	if difference.Old == nil { // an object that was hidden inside another, or in unreadable text
		wasHidden := s.RunsOn || s.Document.Broken() || r.restores
		return r.intent == relayout && wasHidden && difference.New.Template == s.Document.Template
	}
	if len(difference.Path) == 0 {
		return false
	}
	problems := d.problemsIn(difference.Old)
	if r.intent == relayout {
		// A field that only appears was lost before, as in a comment. One that moves also shows as removed.
		isRestored := difference.Before == nil || r.restores && slices.Contains(difference.Path, fromYamlError)
		return isRestored || d.endsProblem(problems, difference.New)
	}
	return slices.ContainsFunc(problems, func(p judge.Problem) bool { return r.corrects(p, difference) })
}

// corrects reports whether a difference is the correction of a problem, and no more than that.
func (r *repair) corrects(p judge.Problem, difference meaning.Difference) bool {
	switch {
	case p.AtKey && slices.Equal(p.Path, difference.Path):
		return difference.After == nil // the misspelt key goes
	case p.AtKey && slices.Equal(p.Path.Parent(), difference.Path.Parent()):
		value, _ := p.Path.Get(meaning.Decoded(difference.Old))
		return difference.Before == nil && reflect.DeepEqual(value, difference.After) // and the right one has its value
	case r.intent == reshape:
		return p.Path.Overlaps(difference.Path)
	case !slices.Equal(p.Path, difference.Path):
		return false
	case p.Certain && difference.After == p.Suggestion:
		return true
	}
	return meaning.AsWritten(difference)
}

// endsProblem reports whether a document lacks one of the problems that it had before an edit.
func (d *diagnosis) endsProblem(before []judge.Problem, after *renderer.Document) bool {
	remaining := d.problemsIn(after)
	return slices.ContainsFunc(before, func(p judge.Problem) bool {
		return !slices.ContainsFunc(remaining, func(other judge.Problem) bool {
			return other.Rule == p.Rule && slices.Equal(other.Path, p.Path)
		})
	})
}

// problemsIn returns the problems of a document from any render.
func (d *diagnosis) problemsIn(document *renderer.Document) []judge.Problem {
	if problems, known := d.judged[document]; known {
		return problems
	}
	problems, _ := d.Checker.Each([]*renderer.Document{document}) // with none known, no difference is intended
	// A problem that takes other documents to show is not looked for again. It counts if the field is the same.
	for _, reported := range d.trials.printed[document.Template] {
		for _, p := range d.trials.problems[reported] {
			was, _ := p.Path.Get(reported.Object())
			is, present := p.Path.Get(document.Object())
			if p.AcrossRelease && present && reflect.DeepEqual(was, is) {
				problems = append(problems, p)
			}
		}
	}
	d.judged[document] = problems
	return problems
}

// delivers reports whether the outcome has the value that the repair promises.
func (d *diagnosis) delivers(s *symptom, r *repair) bool {
	if r.yields == nil {
		return true
	}
	after := r.outcome.document.Object()
	for path, field := range fieldpath.Walk(after) {
		if field == nil || !similar(r.yields, field) {
			continue
		}
		before, _ := path.Get(s.traced.Object())
		if !r.mustArrive || path.Field() == s.Path.Field() && !similar(r.yields, before) && d.declares(after, path) {
			return true
		}
	}
	return false
}
