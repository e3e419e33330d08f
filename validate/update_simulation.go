package validate

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/helmpatch"
	"helm-validate/validate/internal/apiserver"
	"helm-validate/validate/internal/catalog"
)

// A simulation predicts the result of a request. It builds the live object, merges the manifest into it as Helm and
// the server would, and validates the result with the server's code.
type simulation struct {
	manifest
	validator *Validator
	request   Request
	kind      *apiserver.Kind
	schema    *catalog.Schema // nil for a custom resource
	server    apiserver.Server
	draft     *draft

	// live and merged are the normalized object before and after the request. Each is nil if the object does not
	// exist, or could not be computed.
	live, merged map[string]any
	// result is the same object as merged, before normalization. Normalizing would replace an empty
	// list with its default.
	result map[string]any
	// invalid holds the errors that a plain create of the manifest would get.
	invalid field.ErrorList
	// mergeProblems says why the manifest cannot be merged.
	mergeProblems []Problem
	// refusals holds the errors that the server would return for the merged object.
	refusals []refusal
}

// simulate runs a simulation of the request. It does nothing for a kind that has no schema or CRD.
func (v *Validator) simulate(r Request) *simulation {
	sim := v.newSimulation(r)
	if sim.kind == nil {
		return sim
	}
	sim.invalid = sim.kind.Create(sim.server, sim.draft.object).Errors
	if sent, err := sim.run(sim.merge); err != nil {
		sim.mergeProblems = append(sim.explainMerge(err), v.newSimulation(r).immutableChanges()...)
	} else if sent {
		sim.validateMerged()
	}
	return sim
}

func (v *Validator) newSimulation(r Request) *simulation {
	m := newManifest(r.Object)
	sim := &simulation{manifest: m, validator: v, request: r, server: v.server}
	sim.schema = m.api.Schema(v.minor)
	if sim.schema != nil || v.crdOf(m) != nil {
		sim.kind = v.endpoint(m)
	}
	sim.draft = sim.decode(r.Object)
	return sim
}

// run computes the live and the merged object, and reports whether there is a request to validate. It fails only if
// merge does.
func (sim *simulation) run(merge func(live map[string]any) (map[string]any, bool, error)) (bool, error) {
	live := sim.liveObject()
	if live == nil && !sim.request.creates() {
		return false, nil
	}
	merged, sent, err := merge(live)
	if err != nil {
		return false, err
	}
	if live != nil {
		if sim.live = sim.kind.Normalize(sim.server, live); sim.live == nil {
			return false, nil
		}
	}
	if sim.validator.options.ServerSideApply {
		sim.kind = sim.kind.ForApply()
	}
	sim.result, sim.merged = merged, sim.kind.Normalize(sim.server, merged)
	return sent && sim.merged != nil, nil
}

// immutableChanges finds the changes to immutable fields that a failed merge would hide. It merges again,
// replacing lists as a whole. It does nothing if the request has a live object from a cluster, because replacing its
// lists would drop items that others have added.
func (sim *simulation) immutableChanges() []Problem {
	if sim.request.Installed == nil || sim.request.Live != nil {
		return nil
	}
	sent, _ := sim.run(func(live map[string]any) (map[string]any, bool, error) {
		return fieldpath.Merge(live, sim.withNamespace(sim.draft.object)).(map[string]any), true, nil
	})
	if sent {
		sim.validateMerged()
	}
	return slices.DeleteFunc(sim.refusedProblems(), func(p Problem) bool { return p.Rule != ImmutableField })
}

// wouldAccept reports whether the update would succeed with another manifest, or with or without server-side apply.
// Hints use it to recommend only what works.
func (sim *simulation) wouldAccept(object map[string]any, apply bool) bool {
	validator, r := *sim.validator, sim.request
	validator.options.ServerSideApply, r.Object = apply, object
	trial := validator.newSimulation(r)
	sent, err := trial.run(trial.merge)
	return err == nil && sent && len(trial.errorsOf(trial.result)) == 0
}

// decode returns one of the request's manifests as a [draft], with its undecodable fields corrected or removed.
func (sim *simulation) decode(object map[string]any) *draft {
	if sim.schema == nil {
		return sim.validator.decodeMetadata(newManifest(object))
	}
	return sim.validator.decode(newManifest(object), sim.schema, nil)
}

// original returns the manifest that Helm compares the new one with.
func (sim *simulation) original() map[string]any {
	if sim.request.Installed == nil {
		return sim.withOwnership(sim.draft.object)
	}
	installed := apiVersionPath.With(sim.request.Installed, sim.api.Version).(map[string]any)
	return sim.withNamespace(sim.decode(installed).object)
}

// withNamespace sets an object's namespace to the request's, as Helm does before it compares manifests. It
// therefore makes no difference whether a manifest names the release's namespace.
func (sim *simulation) withNamespace(object map[string]any) map[string]any {
	if namespace := sim.validator.Identify(sim.request.Object).Namespace; namespace != "" {
		return namespacePath.With(object, namespace).(map[string]any)
	}
	return namespacePath.Without(object).(map[string]any)
}

// withOwnership adds the namespace and Helm's ownership label. Helm does not add that label to the installed
// manifest, so its patch for a custom resource is never empty.
func (sim *simulation) withOwnership(object map[string]any) map[string]any {
	object = sim.withNamespace(object)
	if sim.request.Hook {
		return object
	}
	return fieldpath.New("metadata", "labels", "app.kubernetes.io/managed-by").With(object, "Helm").(map[string]any)
}

// liveObject returns the object that is in the cluster before the request, or nil.
func (sim *simulation) liveObject() map[string]any {
	live := sim.request.Live
	switch {
	case sim.request.creates():
		return nil
	case live == nil:
		live = sim.kind.AsStored(sim.server, sim.withOwnership(sim.original()))
	default:
		live = apiVersionPath.With(live, sim.api.Version).(map[string]any)
	}
	if live == nil || !sim.validator.options.ServerSideApply {
		return live
	}
	owners := managedFieldsPath.At(live)
	if owners == nil && sim.request.Installed != nil {
		applied, err := sim.kind.Apply(nil, sim.withOwnership(sim.original()))
		if err != nil {
			return nil // an apply cannot have installed this, so the fields that Helm owns are unknown
		}
		owners = managedFieldsPath.At(applied)
	}
	// Normalize drops unknown fields, which would make the apply fail.
	if live = sim.kind.Normalize(sim.server, live); live == nil || owners == nil {
		return live
	}
	return managedFieldsPath.With(live, owners).(map[string]any)
}

// merge returns the live object after the request, and whether Helm sends a request at all.
func (sim *simulation) merge(live map[string]any) (merged map[string]any, sent bool, err error) {
	next := sim.withOwnership(sim.draft.object)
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
