// Package helmpatch works out the patch with which Helm 3, and Helm 4 with
// --server-side=false, update an object.
package helmpatch

import (
	"encoding/json"
	"sync"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
)

// A Patch is the content type and the body of a PATCH request.
type Patch struct {
	Type types.PatchType
	Body []byte
}

// Empty reports whether the patch changes nothing, in which case Helm does not send it.
func (p Patch) Empty() bool { return len(p.Body) == 0 || string(p.Body) == "{}" }

// ClientSide returns the patch from an object's original manifest to the next one.
//
// A built-in kind gets a strategic merge patch, which also undoes changes made to the live object. Any other kind
// gets a JSON merge patch. The JSON merge patch takes the live object into account only if threeWayForCustom is set,
// as it is for an install with --take-ownership.
//
// An error means that Helm would fail too. Its text may quote the objects, including secrets.
func ClientSide(original, next, live map[string]any, threeWayForCustom bool) (Patch, error) {
	var texts [3][]byte
	for i, object := range []map[string]any{original, next, live} {
		text, err := json.Marshal(object)
		if err != nil {
			return Patch{}, err
		}
		texts[i] = text
	}
	if typed := asBuiltin(next); typed != nil {
		mergeKeys, err := strategicpatch.NewPatchMetaFromStruct(typed)
		if err != nil {
			return Patch{}, err
		}
		body, err := strategicpatch.CreateThreeWayMergePatch(texts[0], texts[1], texts[2], mergeKeys, true)
		return Patch{types.StrategicMergePatchType, body}, err
	}
	if threeWayForCustom {
		body, err := jsonmergepatch.CreateThreeWayJSONMergePatch(texts[0], texts[1], texts[2])
		return Patch{types.MergePatchType, body}, err
	}
	body, err := jsonpatch.CreateMergePatch(texts[0], texts[1])
	return Patch{types.MergePatchType, body}, err
}

// asBuiltin converts the object to its Go type. It returns nil if Helm has no type for the kind, or if
// a field has the wrong type. In both cases Helm treats the object as a custom resource.
func asBuiltin(object map[string]any) runtime.Object {
	kind := (&unstructured.Unstructured{Object: object}).GroupVersionKind()
	typed, err := builtins().New(kind)
	if err != nil || runtime.DefaultUnstructuredConverter.FromUnstructured(object, typed) != nil {
		return nil
	}
	return typed
}

// builtins is the scheme of the kinds that Helm has Go types for. It cannot be client-go's global scheme,
// because other packages add to that. It omits v1beta1 CRDs, which Helm patches as custom resources.
var builtins = sync.OnceValue(func() *runtime.Scheme {
	known := runtime.NewScheme()
	utilruntime.Must(scheme.AddToScheme(known))
	utilruntime.Must(apiextensionsv1.AddToScheme(known))
	return known
})
