package admission

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/cluster"
)

// A stock holds objects by their kind, whatever its version.
type stock map[schema.GroupKind][]map[string]any

func newStock(objects []map[string]any) stock {
	s := stock{}
	for _, object := range objects {
		kind := kindOf(cluster.APIOf(object))
		s[kind] = append(s[kind], object)
	}
	return s
}

func kindOf(api cluster.API) schema.GroupKind {
	return schema.GroupKind{Group: api.Group(), Kind: api.Kind}
}

// of returns a list that the caller must not change.
func (s stock) of(api cluster.API) []map[string]any { return s[kindOf(api)] }

func nameOf(object map[string]any) string { return fieldpath.As[string](object, "metadata", "name") }

// named returns the last object of a name, or nil.
func named(objects []map[string]any, name string) map[string]any {
	for _, object := range slices.Backward(objects) {
		if nameOf(object) == name {
			return object
		}
	}
	return nil
}

// byName leaves the last object of each name, as applying them in turn would.
func byName(objects []map[string]any) (sorted []map[string]any) {
	last := map[string]map[string]any{}
	for _, object := range objects {
		last[nameOf(object)] = object
	}
	for _, name := range slices.Sorted(maps.Keys(last)) {
		sorted = append(sorted, last[name])
	}
	return sorted
}

// decode returns an object in its Go type. What does not fit that is reported by validation.
func decode[T any](object map[string]any) *T {
	typed := new(T)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object, typed)
	return typed
}

// stored is decode with the defaults that the server adds.
func stored[T any, P interface {
	*T
	runtime.Object
}](object map[string]any) P {
	typed := P(decode[T](object))
	legacyscheme.Scheme.Default(typed)
	return typed
}
