package validate

import (
	"reflect"
	"slices"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/fieldpath"
)

// A Request is what Helm asks of the server for one object.
//
// With neither Installed nor Live, Helm creates the object. With Live alone it adopts it.
type Request struct {
	// Object is the new manifest, without Helm's ownership label and annotations.
	Object map[string]any
	// Installed is its manifest in the release being upgraded, or nil.
	Installed map[string]any
	// Live is the object as the cluster has it, with its managedFields. If it is nil, it is
	// made from Installed.
	Live map[string]any
	// Hook is set for a hook. Helm creates one anew, unless it applies it to a Live one that
	// its delete policy leaves in place.
	Hook bool
	// Helm4 tells Helm 4 with --server-side=false from Helm 3. Options.ServerSideApply implies it.
	Helm4 bool
	// MayExist is set if it is not known whether the cluster already has the object, unchanged. Errors that the
	// server tolerates in an existing object are then warnings, and only Object is looked at.
	MayExist bool
}

// CheckRequest returns all that is wrong with a request, in the order of the paths. What
// Check refuses is a warning if the server accepts it in this update.
// The error is that of a schema location.
func (v *Validator) CheckRequest(r Request) ([]Problem, error) {
	if r.MayExist {
		return v.checkExisting(r.Object)
	}
	problems, err := v.Check(r.Object)
	s := newManifest(r.Object)
	if s.checkIdentity() != nil {
		return problems, err
	}
	r = v.asSent(r)
	if v.needsSimulation(r, problems) {
		problems = v.simulate(r).revise(problems)
	}
	return tidy(append(problems, v.checkMetadata(s, r)...)), err
}

// asSent drops the earlier states of an object that play no part in its request.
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

const beforeCreation = "before-hook-creation"

// deletePolicies returns the moments at which Helm deletes a hook.
func deletePolicies(hook map[string]any) []string {
	if policies := annotation.List(hook, "helm.sh/hook-delete-policy"); policies != nil {
		return policies
	}
	return []string{beforeCreation}
}

// needsSimulation spares a valid object that is new or unchanged the cost of a merge.
func (v *Validator) needsSimulation(r Request, problems []Problem) bool {
	s, applies := newManifest(r.Object), v.options.ServerSideApply
	if applies && v.crdOf(s) != nil && hasNull(r.Object) {
		return true
	}
	if r.creates() {
		return applies && hasNull(r.Object) && slices.ContainsFunc(s.oddItems(s.api.Schema(v.minor)), func(odd oddItem) bool { return odd.null })
	}
	metadata := fieldpath.As[map[string]any](r.Object, "metadata")
	return r.Installed != nil && !reflect.DeepEqual(r.Installed, r.Object) ||
		r.Live != nil && !includes(r.Live, r.Object) ||
		metadata["uid"] != nil || metadata["resourceVersion"] != nil ||
		slices.ContainsFunc(problems, func(p Problem) bool { return !p.Warning }) ||
		len(s.oddItems(s.api.Schema(v.minor))) > 0
}

func hasNull(object map[string]any) (found bool) {
	fieldpath.Visit(object, func(_ Path, value any) { found = found || value == nil })
	return found
}

// includes reports whether a live value has all that a written one says.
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
