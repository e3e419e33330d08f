package apiserver

import (
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/apis/core"
)

// Update judges the change from an installed manifest to the next one.
func (k *Kind) Update(minor int, installed, next map[string]any) (verdict Verdict) {
	defer emulate(minor)()
	defer verdict.survive()
	stored, _ := k.create(installed)
	if stored == nil {
		return Verdict{} // it cannot have been installed
	}
	settle(stored)
	patched, err := k.patch(stored, installed, next)
	if err != nil {
		return Verdict{} // what cannot be merged is invalid in itself, which Create reports
	}
	return Verdict{Errors: k.update(stored, patched)}
}

// settle does what the cluster has done to an object since it was created.
func settle(stored runtime.Object) {
	if claim, isClaim := stored.(*core.PersistentVolumeClaim); isClaim {
		claim.Status.Phase, claim.Status.Capacity = core.ClaimBound, claim.Spec.Resources.Requests
	}
}

// patch merges as Helm does, so that what the server filled in is kept.
func (k *Kind) patch(stored runtime.Object, installed, next map[string]any) (map[string]any, error) {
	versioned, err := legacyscheme.Scheme.New(k.gvk)
	if err != nil {
		return next, nil //nolint:nilerr // A custom resource has only defaults, which are applied again.
	}
	live, err := k.encode(stored)
	if err != nil {
		return nil, err
	}
	var texts [3][]byte
	for i, object := range []map[string]any{installed, next, live} {
		if texts[i], err = json.Marshal(object); err != nil {
			return nil, err
		}
	}
	mergeKeys, err := strategicpatch.NewPatchMetaFromStruct(versioned)
	if err != nil {
		return nil, err
	}
	patch, err := strategicpatch.CreateThreeWayMergePatch(texts[0], texts[1], texts[2], mergeKeys, true)
	if err != nil {
		return nil, err
	}
	merged, err := strategicpatch.StrategicMergePatchUsingLookupPatchMeta(texts[2], patch, mergeKeys)
	if err != nil {
		return nil, err
	}
	var patched map[string]any
	err = utiljson.Unmarshal(merged, &patched)
	return patched, err
}

// update follows rest.BeforeUpdate, which would flatten the errors into text.
func (k *Kind) update(stored runtime.Object, next map[string]any) field.ErrorList {
	decoded, metadata, err := k.receive(next)
	if err != nil {
		return refusal(err).Errors
	}
	inherit(metadata, stored)
	ctx := k.context(metadata)
	errs := allocate(ctx, decoded, stored)
	k.strategy.PrepareForUpdate(ctx, decoded, stored)
	return append(errs, rest.ValidateUpdate(ctx, decoded, stored, k.strategy)...)
}

// inherit gives an update the identity of the stored object.
func inherit(metadata metav1.Object, stored runtime.Object) {
	old, _ := meta.Accessor(stored)
	old.SetResourceVersion("1")
	metadata.SetResourceVersion(old.GetResourceVersion())
	metadata.SetGeneration(old.GetGeneration())
	metadata.SetUID(old.GetUID())
	metadata.SetCreationTimestamp(old.GetCreationTimestamp())
}

// Keep judges an update that changes nothing. It overlooks some of what Create refuses:
// the server does not apply a rule that it has tightened to objects that already break it.
func (k *Kind) Keep(minor int, object map[string]any) (verdict Verdict) {
	defer emulate(minor)()
	defer verdict.survive()
	stored, created := k.create(object)
	if stored == nil {
		return created
	}
	unchanged := stored.DeepCopyObject()
	metadata, _ := meta.Accessor(unchanged)
	inherit(metadata, stored)
	ctx := k.context(metadata)
	// Declarative rules skip every unchanged value, even one that no version ever stored.
	// So only what the hand-written rules drop on purpose counts as overlooked.
	handWritten, remaining := k.strategy.Validate(ctx, unchanged), k.strategy.ValidateUpdate(ctx, unchanged, stored)
	verdict.Errors = slices.DeleteFunc(created.Errors, func(err *field.Error) bool {
		same := func(other *field.Error) bool { return other.Field == err.Field }
		return slices.ContainsFunc(handWritten, same) && !slices.ContainsFunc(remaining, same)
	})
	return verdict
}
