package admission

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/cluster"
)

// objectsByKind indexes objects by group and kind, ignoring the API version.
type objectsByKind map[schema.GroupKind][]map[string]any

func indexByKind(objects []map[string]any) objectsByKind {
	s := objectsByKind{}
	for _, object := range objects {
		kind := kindOf(cluster.APIOf(object))
		s[kind] = append(s[kind], object)
	}
	return s
}

func kindOf(api cluster.API) schema.GroupKind {
	return schema.GroupKind{Group: api.Group(), Kind: api.Kind}
}

// of returns the objects of a kind. The caller must not modify the slice.
func (s objectsByKind) of(api cluster.API) []map[string]any { return s[kindOf(api)] }

func nameOf(object map[string]any) string { return fieldpath.As[string](object, "metadata", "name") }

// named returns the last object with the given name, or nil.
func named(objects []map[string]any, name string) map[string]any {
	for _, object := range slices.Backward(objects) {
		if nameOf(object) == name {
			return object
		}
	}
	return nil
}

// byName sorts objects by name. Of several with one name it keeps the last, as applying them in order would.
func byName(objects []map[string]any) []map[string]any {
	last := map[string]map[string]any{}
	for _, object := range objects {
		last[nameOf(object)] = object
	}
	compare := func(a, b map[string]any) int { return cmp.Compare(nameOf(a), nameOf(b)) }
	return slices.SortedFunc(maps.Values(last), compare)
}

// decode converts an object to its Go type. It ignores errors, because validation reports them.
func decode[T any](object map[string]any) *T {
	typed := new(T)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object, typed)
	return typed
}

// decodeWithDefaults is like decode, but also applies the API server's defaults.
func decodeWithDefaults[T any, P interface {
	*T
	runtime.Object
}](object map[string]any) P {
	typed := P(decode[T](object))
	legacyscheme.Scheme.Default(typed)
	return typed
}
