package validate

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"helm-validate/validate/internal/apiserver"
)

// explainMerged speaks of an error that the merged object has and the manifest does not:
// a null that an apply keeps, or a field that is left over in the live object.
func (sim *simulation) explainMerged(err *field.Error) (problems []Problem) {
	for _, p := range newManifest(sim.merged).explain(apiserver.Verdict{Errors: field.ErrorList{err}}, sim.schema) {
		blamed := p.Path
		p.Path = sim.counterpart(sim.merged, blamed)
		value, isWritten := p.Path.Get(sim.object)
		switch {
		case isWritten && value == nil && sim.schema == nil && sim.validator.options.ServerSideApply:
			p = sim.fieldProblem(WrongType, p.Path, "null for", brief(p.Path), "a server-side apply refuses it, where a create would drop it").
				hinting("give it a value, or leave the field out")
		case sim.live != nil:
			if culprits := sim.culprits(err, blamed); len(culprits) > 0 && !slices.Equal(culprits[0], blamed) {
				p = sim.leftOver(sim.counterpart(sim.merged, culprits[0]), blamed, p)
			} else {
				p.Message += " (once it is merged with the live object)"
				p.Hint = sim.wayRound(blamed)
			}
		}
		problems = append(problems, p)
	}
	return problems
}

// leftOver moves a problem from a field that the live object keeps to the changed field
// that it no longer goes with.
func (sim *simulation) leftOver(changed, kept Path, p Problem) Problem {
	reason := "the live object keeps its " + kept.String()
	if _, isKept := kept.Get(sim.merged); !isKept {
		reason = "the live object then lacks " + kept.String()
	}
	if len(p.reasons) > 0 {
		reason += " (" + p.reasons[0] + ")"
	}
	return sim.fieldProblem(InvalidValue, changed, "cannot change", changed.String(), reason).hinting(sim.wayRound(kept))
}

// wayRound says how to get rid of what the live object keeps.
func (sim *simulation) wayRound(kept Path) string {
	const edit = "first make the change in the live object, with kubectl edit"
	applies, path := sim.validator.options.ServerSideApply, sim.counterpart(sim.merged, kept)
	_, isWritten := path.Get(sim.object)
	switch {
	case sim.is("", "Service") && kept.Field() == "clusterIPs": // which no edit can change either
		return sim.remedy(kept)
	case !isWritten && sim.wouldAccept(path.With(sim.object, nil).(map[string]any), applies):
		return "remove it by writing " + path.Field() + ": null"
	case applies && sim.wouldAccept(sim.object, false):
		return "an apply removes only what Helm has set: upgrade with --server-side=false, or " + edit
	}
	return edit
}
