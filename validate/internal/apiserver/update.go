package apiserver

import (
	"context"
	"encoding/json"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/apis/core"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/helmpatch"
)

// Store returns an object as the cluster has it some time after it was created, or nil if
// it cannot be decoded. It may be invalid: an older server may have accepted it.
func (k *Kind) Store(minor int, object map[string]any) (live map[string]any) {
	defer emulate(minor)()
	defer new(Verdict).survive()
	stored, _ := k.create(object)
	if stored == nil {
		return nil
	}
	settle(stored, object)
	live, _ = k.encode(stored)
	return live
}

// settle does what storage and controllers do to a new object, as far as updates depend on it.
func settle(stored runtime.Object, manifest map[string]any) {
	metadata, _ := meta.Accessor(stored)
	metadata.SetResourceVersion("unknown") // so that no manifest has it by chance
	switch stored := stored.(type) {
	case *core.PersistentVolumeClaim:
		stored.Status.Phase, stored.Status.Capacity = core.ClaimBound, stored.Spec.Resources.Requests
	case *core.Service:
		families := max(len(fieldpath.As[[]any](manifest, "spec", "ipFamilies")), len(fieldpath.As[[]any](manifest, "spec", "clusterIPs")))
		// Whether it got the second family that it prefers depends on the cluster. Most have one.
		if policy := stored.Spec.IPFamilyPolicy; policy != nil && *policy == core.IPFamilyPolicyPreferDualStack && families < 2 && len(stored.Spec.IPFamilies) == 2 {
			stored.Spec.IPFamilies, stored.Spec.ClusterIPs = stored.Spec.IPFamilies[:1], stored.Spec.ClusterIPs[:min(1, len(stored.Spec.ClusterIPs))]
		}
	case *apiextensions.CustomResourceDefinition:
		stored.Status.AcceptedNames = stored.Spec.Names
		apiextensions.SetCRDCondition(stored, apiextensions.CustomResourceDefinitionCondition{Type: apiextensions.Established, Status: apiextensions.ConditionTrue})
	}
}

// Normalize returns an object with its defaults, without unknown fields and in the server's
// spelling, so that two can be compared. It returns nil if the object cannot be decoded.
func (k *Kind) Normalize(minor int, object map[string]any) (normal map[string]any) {
	defer emulate(minor)()
	defer new(Verdict).survive()
	if decoded, err := k.decode(object); err == nil {
		normal, _ = k.encode(decoded)
	}
	return normal
}

// Patch returns what a client-side patch makes of a live object.
func (k *Kind) Patch(live map[string]any, patch helmpatch.Patch) (patched map[string]any, err error) {
	text, err := json.Marshal(live)
	if err != nil {
		return nil, err
	}
	if typed, unknown := legacyscheme.Scheme.New(k.gvk); unknown == nil && patch.Type == types.StrategicMergePatchType {
		text, err = strategicpatch.StrategicMergePatch(text, patch.Body, typed)
	} else {
		text, err = jsonpatch.MergePatch(text, patch.Body)
	}
	if err != nil {
		return nil, err
	}
	err = utiljson.Unmarshal(text, &patched)
	return patched, err
}

// Update judges the replacement of a live object. It follows rest.BeforeUpdate, which would
// flatten the errors into text.
func (k *Kind) Update(minor int, live, next map[string]any) (verdict Verdict) {
	defer emulate(minor)()
	defer verdict.survive()
	stored, old, err := k.receive(live)
	if err != nil {
		return refusal(err)
	}
	decoded, metadata, err := k.receive(next)
	if err != nil {
		return refusal(err)
	}
	ctx := k.context(metadata)
	errs := k.checkPreconditions(ctx, metadata, old)
	inherit(metadata, stored)
	failed := allocate(ctx, decoded, stored)
	k.strategy.PrepareForUpdate(ctx, decoded, stored)
	return Verdict{Errors: slices.Concat(errs, failed, apartFromAllocation(failed, rest.ValidateUpdate(ctx, decoded, stored, k.strategy)))}
}

// checkPreconditions follows the storage layer, for which a uid or a resourceVersion in an
// update means "only if the object still has it".
func (k *Kind) checkPreconditions(ctx context.Context, next, old metav1.Object) (errs field.ErrorList) {
	if uid := next.GetUID(); uid != "" && uid != old.GetUID() {
		errs = append(errs, field.Invalid(field.NewPath("metadata", "uid"), uid, "field is immutable"))
	}
	version := next.GetResourceVersion()
	unconditional := (version == "" || version == "0") && k.strategy.AllowUnconditionalUpdate(ctx)
	if version != old.GetResourceVersion() && !unconditional {
		errs = append(errs, field.Invalid(field.NewPath("metadata", "resourceVersion"), version, "must be that of the live object"))
	}
	return errs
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
