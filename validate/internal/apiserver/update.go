package apiserver

import (
	"context"
	"encoding/json"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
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

// AsStored returns an object as the cluster would have it some time after its creation, or nil if it cannot
// be decoded. Validation errors are ignored, because an older server may have accepted the object.
func (k *Kind) AsStored(server Server, object map[string]any) (live map[string]any) {
	defer emulate(server)()
	defer new(Verdict).recoverPanic()
	stored, _ := k.create(object)
	if stored == nil {
		return nil
	}
	applyLaterChanges(stored, object)
	live, _ = k.encode(stored)
	return live
}

// applyLaterChanges makes the changes that storage and controllers make to a new object and that affect later updates.
func applyLaterChanges(stored runtime.Object, manifest map[string]any) {
	metadata, _ := meta.Accessor(stored)
	metadata.SetResourceVersion("unknown") // no manifest will happen to have this resourceVersion
	switch stored := stored.(type) {
	case *core.PersistentVolumeClaim:
		stored.Status.Phase = core.ClaimBound
		stored.Status.Capacity = stored.Spec.Resources.Requests
	case *core.Service:
		// Whether a PreferDualStack Service gets a second IP family depends on the cluster. Assume one family, as
		// most clusters have, unless the manifest lists two.
		spec := &stored.Spec
		prefersDual := spec.IPFamilyPolicy != nil && *spec.IPFamilyPolicy == core.IPFamilyPolicyPreferDualStack
		listsTwo := len(fieldpath.As[[]any](manifest, "spec", "ipFamilies")) >= 2 ||
			len(fieldpath.As[[]any](manifest, "spec", "clusterIPs")) >= 2
		if prefersDual && !listsTwo && len(spec.IPFamilies) == 2 {
			spec.IPFamilies = spec.IPFamilies[:1]
			spec.ClusterIPs = spec.ClusterIPs[:min(1, len(spec.ClusterIPs))]
		}
	case *apiextensions.CustomResourceDefinition:
		stored.Status.AcceptedNames = stored.Spec.Names
		apiextensions.SetCRDCondition(stored, apiextensions.CustomResourceDefinitionCondition{
			Type: apiextensions.Established, Status: apiextensions.ConditionTrue,
		})
	}
}

// Normalize returns an object with defaults applied, unknown fields dropped and values in canonical
// form, so that two objects can be compared. It returns nil if the object cannot be decoded.
func (k *Kind) Normalize(server Server, object map[string]any) (normal map[string]any) {
	defer emulate(server)()
	defer new(Verdict).recoverPanic()
	if decoded, err := k.decode(object); err == nil {
		normal, _ = k.encode(decoded)
	}
	return normal
}

// Pod returns a Pod with the server's defaults, or nil if the object cannot be decoded.
func Pod(server Server, object map[string]any) (pod *corev1.Pod) {
	defer emulate(server)()
	defer new(Verdict).recoverPanic()
	if decoded, err := Builtin("v1", "Pod").decode(object); err == nil {
		versioned, _ := legacyscheme.Scheme.ConvertToVersion(decoded, corev1.SchemeGroupVersion)
		pod, _ = versioned.(*corev1.Pod)
	}
	return pod
}

// Patch returns the result of applying Helm's client-side patch to a live object.
func (k *Kind) Patch(live map[string]any, patch helmpatch.Patch) (patched map[string]any, err error) {
	text, err := json.Marshal(live)
	if err != nil {
		return nil, err
	}
	typed, unknown := legacyscheme.Scheme.New(k.gvk)
	if unknown == nil && patch.Type == types.StrategicMergePatchType {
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

// Update validates the replacement of a live object by next. It does what rest.BeforeUpdate does. That function
// cannot be used, because it flattens the field errors into text.
func (k *Kind) Update(server Server, live, next map[string]any) (verdict Verdict) {
	defer emulate(server)()
	defer verdict.recoverPanic()
	_, verdict = k.update(live, next)
	return verdict
}

func (k *Kind) update(live, next map[string]any) (runtime.Object, Verdict) {
	stored, old, err := k.receive(live)
	if err != nil {
		return nil, rejection(err)
	}
	decoded, metadata, err := k.receive(next)
	if err != nil {
		return nil, rejection(err)
	}
	ctx := k.context(metadata)
	errs := k.checkPreconditions(ctx, metadata, old)
	inheritMetadata(metadata, stored)
	failed := allocate(ctx, decoded, stored)
	k.strategy.PrepareForUpdate(ctx, decoded, stored)
	invalid := dropFollowOnErrors(failed, rest.ValidateUpdate(ctx, decoded, stored, k.strategy))
	return decoded, Verdict{Errors: slices.Concat(errs, failed, invalid)}
}

// checkPreconditions does what the storage layer does: if an update has a uid or a resourceVersion,
// the live object must have the same.
func (k *Kind) checkPreconditions(ctx context.Context, next, old metav1.Object) (errs field.ErrorList) {
	if uid := next.GetUID(); uid != "" && uid != old.GetUID() {
		errs = append(errs, field.Invalid(field.NewPath("metadata", "uid"), uid, "field is immutable"))
	}
	version := next.GetResourceVersion()
	unconditional := (version == "" || version == "0") && k.strategy.AllowUnconditionalUpdate(ctx)
	if version != old.GetResourceVersion() && !unconditional {
		path := field.NewPath("metadata", "resourceVersion")
		errs = append(errs, field.Invalid(path, version, "must be that of the live object"))
	}
	return errs
}

// inheritMetadata copies the metadata that the server manages from the stored object to an update.
func inheritMetadata(metadata metav1.Object, stored runtime.Object) {
	old, _ := meta.Accessor(stored)
	old.SetResourceVersion("1")
	metadata.SetResourceVersion(old.GetResourceVersion())
	metadata.SetGeneration(old.GetGeneration())
	metadata.SetUID(old.GetUID())
	metadata.SetCreationTimestamp(old.GetCreationTimestamp())
}

// UpdateUnchanged validates an update that changes nothing. It allows some objects that Create rejects, because
// the server does not apply a tightened rule to objects that already violate it (ratcheting).
func (k *Kind) UpdateUnchanged(server Server, object map[string]any) (verdict Verdict) {
	defer emulate(server)()
	defer verdict.recoverPanic()
	stored, created := k.create(object)
	if stored == nil {
		return created
	}
	unchanged := stored.DeepCopyObject()
	metadata, _ := meta.Accessor(unchanged)
	inheritMetadata(metadata, stored)
	ctx := k.context(metadata)
	// Kubernetes has two kinds of validation: declarative, which is generated from tags on the API types, and
	// hand-written. The declarative kind skips every unchanged value, even one that no server version would have
	// stored. So an error is dropped only if the hand-written validation reports it on create and not on update.
	onCreate := k.strategy.Validate(ctx, unchanged)
	onUpdate := k.strategy.ValidateUpdate(ctx, unchanged, stored)
	verdict.Errors = slices.DeleteFunc(created.Errors, func(err *field.Error) bool {
		same := func(other *field.Error) bool { return other.Field == err.Field }
		return slices.ContainsFunc(onCreate, same) && !slices.ContainsFunc(onUpdate, same)
	})
	return verdict
}

// Prepare returns next, the new version of an object, as validating admission sees it: defaulted, and
// modified by the kind's strategy. live is the existing object, or nil for a create. The result is nil if
// either cannot be decoded.
func (k *Kind) Prepare(server Server, live, next map[string]any) (prepared map[string]any) {
	defer emulate(server)()
	defer new(Verdict).recoverPanic()
	var decoded runtime.Object
	if live == nil {
		decoded, _ = k.create(next)
	} else {
		decoded, _ = k.update(live, next)
	}
	if decoded != nil {
		prepared, _ = k.encode(decoded)
	}
	return prepared
}
