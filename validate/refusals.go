package validate

import (
	"reflect"
	"regexp"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/validate/internal/apiserver"
)

// A refusal is one of the server's errors, with the problems that stand for it.
type refusal struct {
	err      *field.Error
	problems []Problem
}

// judge sorts the server's errors by what is at fault: the manifest, its combination with
// what the live object keeps, or the change.
func (sim *simulation) judge() {
	inMerged := sync.OnceValue(func() field.ErrorList { return sim.kind.Create(sim.minor, sim.result).Errors })
	for _, err := range sim.errorsOf(sim.result) {
		r := refusal{err: err}
		written := slices.IndexFunc(sim.invalid, func(other *field.Error) bool { return other.Field == err.Field && sameError(err, other) })
		if written < 0 {
			written = slices.IndexFunc(sim.invalid, func(other *field.Error) bool { return sameError(err, other) })
		}
		isState := written >= 0 || slices.ContainsFunc(inMerged(), func(other *field.Error) bool { return sameError(err, other) })
		switch {
		case isState && sim.validator.laterTightening(sim.manifest, err) >= 0:
			continue
		case written >= 0:
			r.problems = sim.explainErrors(sim.invalid[written])
		case err.Field == uidPath.String() || err.Field == resourceVersionPath.String():
			r.problems = []Problem{sim.exported(sim.resolve(err.Field, nil))}
		case isState:
			r.problems = sim.explainMerged(err)
		default:
			r.problems = sim.explainChange(err)
		}
		sim.refusals = append(sim.refusals, r)
	}
}

// errorsOf returns what the server says if the request results in the given object.
func (sim *simulation) errorsOf(result map[string]any) field.ErrorList {
	if sim.live == nil {
		return sim.kind.Create(sim.minor, result).Errors
	}
	return sim.kind.Update(sim.minor, sim.live, result).Errors
}

func (sim *simulation) explainErrors(errs ...*field.Error) []Problem {
	return sim.explain(apiserver.Verdict{Errors: errs}, sim.schema)
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// sameError overlooks indexes, since a merge may move the items of a list.
func sameError(a, b *field.Error) bool {
	text := func(err *field.Error) string {
		text, _ := fieldpath.Text(badValue(err))
		return text
	}
	return a.Type == b.Type && a.Detail == b.Detail && (a.Field == b.Field ||
		listIndex.ReplaceAllString(a.Field, "") == listIndex.ReplaceAllString(b.Field, "") && text(a) == text(b))
}

// revise turns the problems of creating the manifest into those of the request.
func (sim *simulation) revise(problems []Problem) []Problem {
	if sim.merged == nil {
		return withoutConsequences(sim.manifest, append(problems, sim.draft.independent(sim.unmerged)...))
	}
	var refused []Problem
	for _, r := range sim.refusals {
		refused = append(refused, r.problems...)
	}
	onCreate := sim.explainErrors(sim.invalid...)
	for i, p := range problems {
		same := func(other Problem) bool { return other.Rule == p.Rule && slices.Equal(other.Path, p.Path) }
		// No object can have an invalid name, unless the cluster shows one.
		impossible := sim.request.Live == nil && slices.Equal(p.Path, namePath)
		if sim.live != nil && !p.Warning && !impossible && slices.ContainsFunc(onCreate, same) &&
			!slices.ContainsFunc(refused, same) && !slices.ContainsFunc(sim.draft.problems, same) {
			problems[i].Warning, problems[i].Message = true, p.Message+sim.whySpared(p.Path)
		}
	}
	return withoutConsequences(sim.manifest, tidy(append(problems, sim.draft.independent(refused)...)))
}

func (sim *simulation) whySpared(path Path) string {
	before := sim.request.Installed
	if before == nil {
		before = sim.request.Live
	}
	now, _ := path.Get(sim.object)
	if was, _ := path.Get(before); reflect.DeepEqual(was, now) {
		return alreadyThere
	}
	return " (this upgrade gets by with it, and an install would not)"
}
