package cluster

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"helm-validate/internal/base/fieldpath"
)

// APIOf returns the apiVersion and the kind of an object.
func APIOf(object map[string]any) API {
	return API{fieldpath.As[string](object, "apiVersion"), fieldpath.As[string](object, "kind")}
}

// NameOf returns the name of an object.
func NameOf(object map[string]any) string { return fieldpath.As[string](object, "metadata", "name") }

// LabelsOf returns the labels of an object, in a new map.
func LabelsOf(object map[string]any) labels.Set {
	return fieldpath.Texts(fieldpath.As[map[string]any](object, "metadata", "labels"))
}

// Items returns the objects of a List.
func Items(list map[string]any) (objects []map[string]any) {
	for _, item := range fieldpath.As[[]any](list, "items") {
		objects = append(objects, fieldpath.As[map[string]any](item))
	}
	return objects
}

// Names returns the names of some objects.
func Names(objects []map[string]any) (names []string) {
	for _, object := range objects {
		names = append(names, NameOf(object))
	}
	return names
}

// Named returns the last object with the given name, or nil.
func Named(objects []map[string]any, name string) map[string]any {
	for _, object := range slices.Backward(objects) {
		if NameOf(object) == name {
			return object
		}
	}
	return nil
}

// Encode converts a Go value of one of Kubernetes' types to a decoded document. It returns nil for a nil pointer.
func Encode[T any](typed *T) map[string]any {
	object, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(typed) // fails only for nil
	return object
}

// Decode converts as much of an object as it can to a Go type. It ignores errors, because validation reports them.
func Decode[T any](object map[string]any) *T {
	typed := new(T)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object, typed)
	return typed
}
