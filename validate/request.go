package validate

import (
	"reflect"
	"slices"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/validate/internal/apiserver"
)

// A Request describes how Helm sends one object to the server.
//
// If Installed and Live are both nil, Helm creates the object. If only Live is set, Helm adopts it.
type Request struct {
	// Object is the new manifest, without Helm's ownership label and annotations.
	Object map[string]any
	// Installed is the object's manifest in the release being upgraded, or nil.
	Installed map[string]any
	// Live is the object in the cluster, with its managedFields. If it is nil, it is simulated from Installed.
	Live map[string]any
	// Hook is set for a hook. Helm normally creates a hook from scratch. With server-side apply, it updates the live
	// object if the hook's delete policy has left that in place.
	Hook bool
	// Helm4 is set if Helm 4 sends the request, even with --server-side=false. Options.ServerSideApply implies it.
	Helm4 bool
	// MayExist is set if the cluster may already have the object, unchanged. Errors that the server tolerates in an
	// existing object are then warnings. Installed, Live, Hook and Helm4 are ignored.
	MayExist bool
}

// CheckRequest returns the problems of a request, sorted by path. An error that [Validator.Check] reports becomes a
// warning if the server tolerates it in this update. CheckRequest fails only if a schema location cannot be read.
func (v *Validator) CheckRequest(r Request) ([]Problem, error) {
	if r.MayExist {
		return v.checkExisting(r.Object)
	}
	problems, err := v.Check(r.Object)
	m := newManifest(r.Object)
	if m.checkIdentity() != nil {
		return problems, err
	}
	r = v.asSent(r)
	if v.needsSimulation(r, problems) {
		problems = v.simulate(r).revise(problems)
	}
	return sortAndMerge(append(problems, v.checkMetadata(m, r)...)), err
}

// asSent clears Installed and Live where Helm does not use them, which is the case for most hooks.
func (v *Validator) asSent(r Request) Request {
	if r.Hook {
		r.Installed = nil
		if !v.options.ServerSideApply || slices.Contains(deletePolicies(r.Object), beforeCreation) {
			r.Live = nil
		}
	}
	return r
}

func (r Request) creates() bool { return r.Installed == nil && r.Live == nil }

// previous returns the object that the request replaces, or nil.
func (r Request) previous() map[string]any {
	if r.Live != nil {
		return r.Live
	}
	return r.Installed
}

const beforeCreation = "before-hook-creation"

// deletePolicies returns the policies that say when Helm deletes a hook.
func deletePolicies(hook map[string]any) []string {
	if policies := annotation.List(hook, annotation.HookDeletePolicy); policies != nil {
		return policies
	}
	return []string{beforeCreation}
}

// needsSimulation reports whether the request can have other problems than Check has found. It returns false for
// most valid objects that are new or unchanged, which saves the cost of a merge.
func (v *Validator) needsSimulation(r Request, problems []Problem) bool {
	m, applies := newManifest(r.Object), v.options.ServerSideApply
	if applies && v.crdOf(m) != nil && hasNull(r.Object) {
		return true
	}
	if r.creates() {
		isNull := func(item ambiguousItem) bool { return item.null }
		return applies && hasNull(r.Object) && slices.ContainsFunc(m.ambiguousItems(m.api.Schema(v.minor)), isNull)
	}
	metadata := fieldpath.As[map[string]any](r.Object, "metadata")
	return r.Installed != nil && !reflect.DeepEqual(r.Installed, r.Object) ||
		r.Live != nil && !includes(r.Live, r.Object) ||
		metadata["uid"] != nil || metadata["resourceVersion"] != nil ||
		slices.ContainsFunc(problems, isError) ||
		len(m.ambiguousItems(m.api.Schema(v.minor))) > 0
}

func hasNull(object map[string]any) (found bool) {
	fieldpath.Visit(object, func(_ Path, value any) { found = found || value == nil })
	return found
}

// includes reports whether a live value already has everything that the manifest sets.
func includes(live, written any) bool {
	switch written := written.(type) {
	case map[string]any:
		for key, field := range written {
			if !includes(fieldpath.As[any](live, key), field) {
				return false
			}
		}
		return true
	case []any:
		return slices.EqualFunc(fieldpath.As[[]any](live), written, includes)
	}
	return live == written
}

// endpoint returns the server's request handling for an object's kind, or nil if the kind is unknown.
func (v *Validator) endpoint(m manifest) *apiserver.Kind {
	if kind := v.crdOf(m).kindIn(m.api.Version); kind != nil {
		return &kind.Kind
	}
	return apiserver.Builtin(m.api.Version, m.api.Kind)
}

const alreadyThere = " (the server allows this only in an object that already has it)"

// checkExisting is like Check, for an object that may already be in the cluster unchanged. The server does not
// apply some validations to such an object, so their errors become warnings.
func (v *Validator) checkExisting(object map[string]any) ([]Problem, error) {
	problems, err := v.Check(object)
	m := newManifest(object)
	kind := v.endpoint(m)
	if kind == nil || !slices.ContainsFunc(problems, isError) {
		return problems, err
	}
	schema := m.api.Schema(v.minor)
	onCreate := m.explain(kind.Create(v.server, object), schema)
	onUpdate := m.explain(kind.UpdateUnchanged(v.server, object), schema)
	for i, p := range problems {
		tolerated := slices.ContainsFunc(onCreate, hasPath(p.Path)) && !slices.ContainsFunc(onUpdate, hasPath(p.Path))
		if tolerated && !p.Warning && !slices.Equal(p.Path, namePath) {
			problems[i].Warning = true
			problems[i].Message += alreadyThere
		}
	}
	return problems, err
}
