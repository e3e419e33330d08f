package validate

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/helmpatch"
	"helm-validate/validate/internal/apiserver"
	"helm-validate/validate/internal/catalog"
)

// A simulation plays a request through: it makes the live object, merges the manifest into
// it as Helm and the server would, and has the server's code judge the result.
type simulation struct {
	manifest
	validator *Validator
	request   Request
	kind      *apiserver.Kind
	schema    *catalog.Schema // nil for a custom resource
	minor     int
	draft     *draft

	// live and merged are the object before and after the request, normalized. Each is nil
	// if there is no such object, or if it could not be worked out.
	live, merged map[string]any
	// result is merged before it was normalized, which would fill an empty list with its default.
	result map[string]any
	// invalid is what a plain create of the manifest is refused for.
	invalid field.ErrorList
	// unmerged says why the manifest cannot be merged.
	unmerged []Problem
	refusals []refusal
}

func (v *Validator) simulate(r Request) *simulation {
	sim := v.newSimulation(r)
	if sim.kind == nil {
		return sim
	}
	sim.invalid = sim.kind.Create(sim.minor, sim.draft.object).Errors
	if sent, err := sim.play(sim.merge); err != nil {
		sim.unmerged = append(sim.explainMerge(err), v.newSimulation(r).changesBehindMerge()...)
	} else if sent {
		sim.judge()
	}
	return sim
}

func (v *Validator) newSimulation(r Request) *simulation {
	s := newManifest(r.Object)
	sim := &simulation{manifest: s, validator: v, request: r, schema: s.api.Schema(v.minor), minor: catalog.Nearest(v.minor)}
	if sim.schema != nil || v.crdOf(s) != nil {
		sim.kind = v.endpoint(s)
	}
	sim.draft = sim.decode(r.Object)
	return sim
}

// play works out the live and the merged object, and reports whether there is a request to
// judge. The error is that of the merge.
func (sim *simulation) play(merge func(live map[string]any) (map[string]any, bool, error)) (bool, error) {
	live := sim.liveObject()
	if live == nil && !sim.request.creates() {
		return false, nil
	}
	merged, sent, err := merge(live)
	if err != nil {
		return false, err
	}
	if live != nil {
		if sim.live = sim.kind.Normalize(sim.minor, live); sim.live == nil {
			return false, nil
		}
	}
	if sim.validator.options.ServerSideApply {
		sim.kind = sim.kind.ForApply()
	}
	sim.result, sim.merged = merged, sim.kind.Normalize(sim.minor, merged)
	return sent && sim.merged != nil, nil
}

// changesBehindMerge finds the immutable fields that a failed merge would hide, by replacing
// lists whole. A real live object is left out: the items that others added would be lost.
func (sim *simulation) changesBehindMerge() (problems []Problem) {
	if sim.request.Installed == nil || sim.request.Live != nil {
		return nil
	}
	sent, _ := sim.play(func(live map[string]any) (map[string]any, bool, error) {
		return fieldpath.Merge(live, sim.addressed(sim.draft.object)).(map[string]any), true, nil
	})
	if sent {
		sim.judge()
	}
	for _, r := range sim.refusals {
		problems = append(problems, r.problems...)
	}
	return slices.DeleteFunc(problems, func(p Problem) bool { return p.Rule != ImmutableField })
}

// wouldAccept reports whether the update would succeed with another manifest or another way
// of sending it, so that a hint need not guess.
func (sim *simulation) wouldAccept(object map[string]any, apply bool) bool {
	validator, r := *sim.validator, sim.request
	validator.options.ServerSideApply, r.Object = apply, object
	trial := validator.newSimulation(r)
	sent, err := trial.play(trial.merge)
	return err == nil && sent && len(trial.errorsOf(trial.result)) == 0
}

// decode mends what Check reports as undecodable, so that the rest can be judged.
func (sim *simulation) decode(object map[string]any) *draft {
	if sim.schema == nil {
		return sim.validator.decodeMetadata(newManifest(object))
	}
	return sim.validator.decode(newManifest(object), sim.schema, nil)
}

// original is the manifest that Helm compares the new one with.
func (sim *simulation) original() map[string]any {
	if sim.request.Installed == nil {
		return sim.labelled(sim.draft.object)
	}
	return sim.addressed(sim.decode(apiVersionPath.With(sim.request.Installed, sim.api.Version).(map[string]any)).object)
}

// addressed gives an object the namespace of the request, as Helm does before it compares
// manifests. So it makes no difference whether a manifest names the release's namespace.
func (sim *simulation) addressed(object map[string]any) map[string]any {
	if namespace := sim.validator.Identify(sim.request.Object).Namespace; namespace != "" {
		return namespacePath.With(object, namespace).(map[string]any)
	}
	return namespacePath.Without(object).(map[string]any)
}

// labelled adds Helm's mark of ownership. As Helm does not add it to the installed manifest,
// the patch of a custom resource is never empty.
func (sim *simulation) labelled(object map[string]any) map[string]any {
	object = sim.addressed(object)
	if sim.request.Hook {
		return object
	}
	return fieldpath.New("metadata", "labels", "app.kubernetes.io/managed-by").With(object, "Helm").(map[string]any)
}

// liveObject returns the object that the request meets, or nil.
func (sim *simulation) liveObject() map[string]any {
	live := sim.request.Live
	switch {
	case sim.request.creates():
		return nil
	case live == nil:
		live = sim.kind.AsStored(sim.minor, sim.labelled(sim.original()))
	default:
		live = apiVersionPath.With(live, sim.api.Version).(map[string]any)
	}
	if live == nil || !sim.validator.options.ServerSideApply {
		return live
	}
	owners, _ := managedFieldsPath.Get(live)
	if owners == nil && sim.request.Installed != nil {
		applied, err := sim.kind.Apply(nil, sim.labelled(sim.original()))
		if err != nil {
			return nil // no apply has installed this, so what Helm owns is not known
		}
		owners, _ = managedFieldsPath.Get(applied)
	}
	// An apply refuses a live object with fields that its schema does not have.
	if live = sim.kind.Normalize(sim.minor, live); live == nil || owners == nil {
		return live
	}
	return managedFieldsPath.With(live, owners).(map[string]any)
}

// merge returns what the request makes of the live object, and whether Helm sends it at all.
func (sim *simulation) merge(live map[string]any) (merged map[string]any, sent bool, err error) {
	next := sim.labelled(sim.draft.object)
	if sim.validator.options.ServerSideApply {
		merged, err = sim.kind.Apply(live, next)
		return merged, true, err
	} else if live == nil {
		return next, true, nil
	}
	patch, err := helmpatch.ClientSide(sim.original(), next, live, false)
	if err != nil || patch.Empty() {
		return live, false, err
	}
	merged, err = sim.kind.Patch(live, patch)
	return merged, true, err
}
