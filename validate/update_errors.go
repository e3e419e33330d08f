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

// A refusal is one of the server's errors, with the problems that explain it.
type refusal struct {
	err      *field.Error
	problems []Problem
}

// validateMerged validates the merged object, and explains each error by its cause: the manifest itself, its
// combination with fields that the live object keeps, or the change from the live object.
func (sim *simulation) validateMerged() {
	inMerged := sync.OnceValue(func() field.ErrorList { return sim.kind.Create(sim.server, sim.result).Errors })
	for _, err := range sim.errorsOf(sim.result) {
		r := refusal{err: err}
		same := func(other *field.Error) bool { return sameError(err, other) }
		atSameField := func(other *field.Error) bool { return other.Field == err.Field && same(other) }
		written := slices.IndexFunc(sim.invalid, atSameField)
		if written < 0 {
			written = slices.IndexFunc(sim.invalid, same)
		}
		isState := written >= 0 || slices.ContainsFunc(inMerged(), same)
		switch {
		case isState && sim.validator.laterTightening(sim.manifest, err) >= 0:
			continue
		case written >= 0:
			r.problems = sim.explainErrors(sim.invalid[written])
		case isPrecondition(err):
			r.problems = []Problem{sim.serverSetField(sim.resolve(err.Field, nil))}
		case isState:
			r.problems = sim.explainMerged(err)
		default:
			r.problems = sim.explainChange(err)
		}
		sim.refusals = append(sim.refusals, r)
	}
}

// refusedProblems returns the problems that explain all of the server's errors.
func (sim *simulation) refusedProblems() (problems []Problem) {
	for _, r := range sim.refusals {
		problems = append(problems, r.problems...)
	}
	return problems
}

// errorsOf returns the server's errors if the request produces the given object.
func (sim *simulation) errorsOf(result map[string]any) field.ErrorList {
	if sim.live == nil {
		return sim.kind.Create(sim.server, result).Errors
	}
	return sim.kind.Update(sim.server, sim.live, result).Errors
}

func (sim *simulation) explainErrors(errs ...*field.Error) []Problem {
	return sim.explain(apiserver.Verdict{Errors: errs}, sim.schema)
}

// isPrecondition reports whether an error is about the uid or the resourceVersion that an update must match.
func isPrecondition(err *field.Error) bool {
	return err.Field == uidPath.String() || err.Field == resourceVersionPath.String()
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// sameError reports whether two errors are the same apart from list indexes, which a merge may change.
func sameError(a, b *field.Error) bool {
	text := func(err *field.Error) string { return fieldpath.String(badValue(err)) }
	return a.Type == b.Type && a.Detail == b.Detail && (a.Field == b.Field ||
		listIndex.ReplaceAllString(a.Field, "") == listIndex.ReplaceAllString(b.Field, "") && text(a) == text(b))
}

// revise takes the problems that a create of the manifest would have, and returns the problems of the simulated
// request. It adds the update's errors, and lowers the errors that the update tolerates to warnings.
func (sim *simulation) revise(problems []Problem) []Problem {
	if sim.merged == nil {
		return withoutConsequences(sim.manifest, append(problems, sim.draft.withoutSideEffects(sim.mergeProblems)...))
	}
	refused := sim.refusedProblems()
	onCreate := sim.explainErrors(sim.invalid...)
	for i, p := range problems {
		same := func(other Problem) bool { return other.Rule == p.Rule && slices.Equal(other.Path, p.Path) }
		// An object with an invalid name cannot have been installed, so keep that error unless the object was found
		// in the cluster.
		impossible := sim.request.Live == nil && slices.Equal(p.Path, namePath)
		if sim.live != nil && !p.Warning && !impossible && slices.ContainsFunc(onCreate, same) &&
			!slices.ContainsFunc(refused, same) && !slices.ContainsFunc(sim.draft.problems, same) {
			problems[i].Warning, problems[i].Message = true, p.Message+sim.whyTolerated(p.Path)
		}
	}
	return withoutConsequences(sim.manifest, sortAndMerge(append(problems, sim.draft.withoutSideEffects(refused)...)))
}

// whyTolerated returns the end of the message for an error that the server would return for a create, but
// not for this update.
func (sim *simulation) whyTolerated(path Path) string {
	before := sim.request.Installed
	if before == nil {
		before = sim.request.Live
	}
	if reflect.DeepEqual(path.At(before), sim.get(path)) {
		return alreadyThere
	}
	return " (this upgrade accepts it, but a new install would not)"
}

// explainMerged explains an error that is in the merged object but not in the manifest. The cause is a null that a
// server-side apply keeps, or a field that is left over in the live object.
func (sim *simulation) explainMerged(err *field.Error) (problems []Problem) {
	for _, p := range newManifest(sim.merged).explain(apiserver.Verdict{Errors: field.ErrorList{err}}, sim.schema) {
		blamed := p.Path
		p.Path = sim.counterpart(sim.merged, blamed)
		value, isWritten := p.Path.Get(sim.object)
		switch {
		case isWritten && value == nil && sim.schema == nil && sim.validator.options.ServerSideApply:
			const reason = "a server-side apply refuses it, although a create would drop it"
			p = sim.pathProblem(WrongType, p.Path, "null for", reason).
				withHint("give it a value, or leave the field out")
		case sim.live != nil:
			if culprits := sim.culprits(err, blamed); len(culprits) > 0 && !slices.Equal(culprits[0], blamed) {
				p = sim.leftOver(sim.counterpart(sim.merged, culprits[0]), blamed, p)
			} else {
				p.Message += " (once it is merged with the live object)"
				p.Hint = sim.workaround(blamed)
			}
		}
		problems = append(problems, p)
	}
	return problems
}

// leftOver rewrites the problem p, which is about the field kept of the live object, so that it blames changed: the
// field of the manifest that conflicts with kept.
func (sim *simulation) leftOver(changed, kept Path, p Problem) Problem {
	reason := "the live object keeps its " + kept.String()
	if _, isKept := kept.Get(sim.merged); !isKept {
		reason = "the live object then lacks " + kept.String()
	}
	if len(p.reasons) > 0 {
		reason += " (" + p.reasons[0] + ")"
	}
	return sim.cannotChange(InvalidValue, changed, reason).withHint(sim.workaround(kept))
}

// workaround returns advice on how to remove a field that the live object keeps.
func (sim *simulation) workaround(kept Path) string {
	const edit = "first make the change in the live object, with kubectl edit"
	applies, path := sim.validator.options.ServerSideApply, sim.counterpart(sim.merged, kept)
	switch {
	case sim.is("", "Service") && kept.Field() == "clusterIPs": // kubectl edit cannot change this either
		return sim.remedy(kept)
	case !sim.has(path) && sim.wouldAccept(path.With(sim.object, nil).(map[string]any), applies):
		return "remove it by writing " + path.Field() + ": null"
	case applies && sim.wouldAccept(sim.object, false):
		return "an apply removes only what Helm has set: upgrade with --server-side=false, or " + edit
	}
	return edit
}
