package validate

import (
	"reflect"
	"slices"

	"helm-validate/internal/base/fieldpath"
)

// counterpart returns the path in the manifest for one in another state of the object, whose
// lists may have other items, or another order. It ends at a list that lacks the item.
func (sim *simulation) counterpart(other map[string]any, path Path) Path {
	if sim.api.Kind == "Secret" && len(path) == 2 && path[0].Key == "data" && fieldpath.As[any](sim.object, "stringData", path.Field()) != nil {
		return fieldpath.New("stringData", path.Field())
	}
	var written Path
	for depth, step := range path {
		if step.InList {
			item, _ := path[:depth+1].Get(other)
			list, _ := written.Get(sim.object)
			keys := []string{"name"}
			if here := sim.schema.At(written); here != nil {
				keys = here.ListKeys
			}
			if step.Index = findItem(fieldpath.As[[]any](list), item, keys, step.Index); step.Index < 0 {
				return written
			}
		}
		written = written.Join(Path{step})
	}
	return written
}

// findItem returns the index of the item with the keys of another, or -1. It prefers the
// index that the other has. A key that is left out may have any default.
func findItem(items []any, other any, keys []string, index int) int {
	matches := func(item any) bool {
		return !slices.ContainsFunc(keys, func(key string) bool {
			value := fieldpath.As[any](item, key)
			return value != nil && !reflect.DeepEqual(value, fieldpath.As[any](other, key))
		})
	}
	if index < len(items) && matches(items[index]) {
		return index
	}
	return slices.IndexFunc(items, matches)
}
