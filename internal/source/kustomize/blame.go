package kustomize

import (
	"reflect"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/source/placed"
)

// A writer represents a base, a patch or a transformer. It returns the value that it writes to a field of the
// final object, and whether it writes one.
type writer func(final any, field fieldpath.Path) (placed.Value, bool)

// mergeKeys are the keys that identify the items of Kubernetes lists, the most specific first.
var mergeKeys = []string{"mountPath", "devicePath", "containerPort", "port", "name", "ip", "topologyKey"}

// blame returns where a field of the final object was set, which is in the last writer that wrote the field's final
// value. If no writer wrote that value, because several values were combined or an untracked step changed it, blame
// uses the first writer that has the field.
func blame(writers []writer, final any, field fieldpath.Path) placed.Spot {
	value, _ := field.Get(final)
	var written []placed.Value
	for _, w := range writers {
		if v, writes := w(final, field); writes {
			written = append(written, v)
		}
	}
	if len(written) == 0 {
		if len(field) == 0 {
			return placed.Spot{Approximate: true}
		}
		return placed.Spot{Key: blame(writers, final, field.Parent()).Key, Approximate: true}
	}
	isFinal := func(v placed.Value) bool { return v.Data == any(anyText{}) || reflect.DeepEqual(v.Data, value) }
	if !onlyIdentifies(field) || !isFinal(written[0]) {
		for _, v := range slices.Backward(written) {
			if isFinal(v) {
				return v.Spot()
			}
		}
	}
	return written[0].Spot()
}

// onlyIdentifies reports whether a patch would repeat a field only to identify its target, as with metadata.name.
func onlyIdentifies(field fieldpath.Path) bool {
	inItem := len(field) > 1 && field[len(field)-2].InList
	return inItem && slices.Contains(mergeKeys, field.Field()) ||
		slices.Contains([]string{"apiVersion", "kind", "metadata", "metadata.name"}, field.String())
}

// wholeWriter returns the writer for a document that is shaped like the object: a base or a strategic merge patch.
func wholeWriter(document placed.Value) writer {
	return func(final any, field fieldpath.Path) (placed.Value, bool) {
		v := document
		for _, step := range field {
			list, _ := final.([]any)
			final, _ = fieldpath.Path{step}.Get(final)
			if step.InList {
				items, _ := v.Data.([]any)
				step.Index = counterpart(items, list, step.Index)
			}
			if step.Index < 0 {
				return placed.Value{}, false
			} else if _, present := (fieldpath.Path{step}).Get(v.Data); !present {
				return placed.Value{}, false
			}
			v = v.At(fieldpath.Path{step})
		}
		return v, true
	}
}

// counterpart returns the index of the item that became final[index], or -1.
func counterpart(items, final []any, index int) int {
	if index >= len(final) {
		return -1
	} else if index < len(items) && isSameItem(items[index], final[index]) {
		return index
	}
	if found := slices.IndexFunc(items, func(item any) bool { return isSameItem(item, final[index]) }); found >= 0 {
		return found
	}
	// Assume that the item was changed in place, unless it matches another item of the final list.
	if index < len(items) && len(items) == len(final) &&
		!slices.ContainsFunc(final, func(other any) bool { return isSameItem(items[index], other) }) {
		return index
	}
	return -1
}

func isSameItem(a, b any) bool {
	for _, key := range mergeKeys {
		if x, y := fieldpath.As[any](a, key), fieldpath.As[any](b, key); x != nil && y != nil {
			return reflect.DeepEqual(x, y)
		}
	}
	return reflect.DeepEqual(a, b)
}
