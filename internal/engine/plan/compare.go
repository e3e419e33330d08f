package plan

import (
	"encoding/base64"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/fieldpath"
)

// A field is a value that differs between two versions of an object.
type field struct {
	// Path is the path in the new version, and earlierPath is the one in the old.
	fieldpath.Change
	earlierPath fieldpath.Path
	// name is Path with each list index replaced by the item's name, so that it is the same in every version.
	name fieldpath.Path
	// itemKeys maps the position of each such item in name to the field that names the item, such as "mountPath".
	itemKeys map[int]string

	// isFromEdit is set if the new value was seen in an edit, and so is not random.
	isFromEdit bool
	explanation
}

// compare returns the fields in which two versions of an object differ.
func compare(before, after map[string]any) (fields []field) {
	old, now := normalize(before), normalize(after)
	areScalarLists := func(a, b any) bool { return isScalarList(a) && isScalarList(b) }
	for _, c := range fieldpath.Diff(align(old, now), now, areScalarLists) {
		fields = append(fields, locate(c, old, now))
	}
	return fields
}

// unplanned lists the fields that a plan ignores. The server or the deploying tool maintains them, or
// they identify the object.
var unplanned = []fieldpath.Path{
	fieldpath.New("status"),
	fieldpath.New("metadata", "namespace"),
	fieldpath.New("metadata", "managedFields"),
	fieldpath.New("metadata", "resourceVersion"),
	fieldpath.New("metadata", "generation"),
	fieldpath.New("metadata", "creationTimestamp"),
	fieldpath.New("metadata", "annotations", annotation.Filename),
	fieldpath.New("metadata", "annotations", corev1.LastAppliedConfigAnnotation),
	fieldpath.New("metadata", "annotations", "deprecated.daemonset.template.generation"),
}

// normalize returns an object without the unplanned fields, and with a Secret's stringData moved to its data.
func normalize(object map[string]any) any {
	var result any = object
	for _, path := range unplanned {
		result = path.Without(result)
	}
	if len(fieldpath.As[map[string]any](result, "metadata", "annotations")) == 0 {
		result = fieldpath.New("metadata", "annotations").Without(result)
	}
	if object["kind"] != "Secret" {
		return result
	}
	for key, value := range fieldpath.As[map[string]any](object, "stringData") {
		encoded := base64.StdEncoding.EncodeToString([]byte(fieldpath.String(value)))
		result = fieldpath.New("data", key).With(result, encoded)
	}
	return fieldpath.New("stringData").Without(result)
}

func isScalarList(value any) bool {
	items, isList := value.([]any)
	return isList && !slices.ContainsFunc(items, func(item any) bool { return !fieldpath.IsScalar(item) })
}

// align returns a copy of before in which each list item has the index of its counterpart in after.
func align(before, after any) any {
	switch old := before.(type) {
	case map[string]any:
		aligned := maps.Clone(old)
		for key, value := range old {
			aligned[key] = align(value, fieldpath.As[any](after, key))
		}
		return aligned
	case []any:
		now, isList := after.([]any)
		if !isList || isScalarList(old) || reflect.DeepEqual(old, now) {
			return old
		}
		var aligned []any
		for i, from := range pair(old, now) {
			aligned = append(aligned, align(itemAt(old, from), itemAt(now, i)))
		}
		return aligned
	}
	return before
}

func itemAt(list []any, index int) any {
	if index < 0 || index >= len(list) {
		return nil
	}
	return list[index]
}

// pair returns, for each item of now, the index of its counterpart in old or -1. It then appends the indexes of the
// items of old that were removed. The pairs keep the order of both lists, so a reordering shows as a change.
func pair(old, now []any) []int {
	key := listKey(old, now)
	identities := make([]uint64, len(old))
	for i, item := range old {
		identities[i] = identityOf(item, key)
	}
	from, next := make([]int, len(now)), 0
	for i, item := range now {
		from[i] = slices.Index(identities[next:], identityOf(item, key))
		if from[i] >= 0 {
			from[i] += next
			next = from[i] + 1
		}
	}
	// If no field names the items, an item that was edited is recognised by its position among the others.
	next = 0
	for i := range from {
		if from[i] < 0 && key == "" && next < len(old) && !slices.Contains(from, next) {
			from[i] = next
		}
		next = max(next, from[i]+1)
	}
	for i := range old {
		if !slices.Contains(from, i) {
			from = append(from, i)
		}
	}
	return from
}

func identityOf(item any, key string) uint64 {
	if key != "" {
		item = fieldpath.As[any](item, key)
	}
	return fieldpath.Hash(item)
}

// listKeys are the fields that can name a list item. Custom kinds seldom declare a merge key, but use these too.
var listKeys = []string{"name", "mountPath", "containerPort", "port", "host", "path", "key", "topologyKey", "type"}

// listKey returns a field that tells apart the items within each of the lists, or "".
func listKey(lists ...[]any) string {
	for _, key := range listKeys {
		isAmbiguous := func(list []any) bool {
			seen := map[string]bool{"": true}
			for _, item := range list {
				seen[fieldpath.String(fieldpath.As[any](item, key))] = true
			}
			return len(seen) <= len(list)
		}
		if !slices.ContainsFunc(lists, isAmbiguous) {
			return key
		}
	}
	return ""
}

// locate completes a change that was found after [align] with its path in the old object, and its name.
func locate(c fieldpath.Change, old, now any) field {
	f := field{Change: c, earlierPath: slices.Clone(c.Path), name: slices.Clone(c.Path), itemKeys: map[int]string{}}
	for i, step := range c.Path {
		if !step.InList {
			old, now = fieldpath.As[any](old, step.Key), fieldpath.As[any](now, step.Key)
			continue
		}
		oldItems, items := fieldpath.As[[]any](old), fieldpath.As[[]any](now)
		from := step.Index
		if !isScalarList(oldItems) {
			from = pair(oldItems, items)[step.Index]
		}
		old, now = itemAt(oldItems, from), itemAt(items, step.Index)
		f.earlierPath[i].Index = max(from, 0)
		if key := listKey(oldItems, items); key != "" {
			item := now
			if item == nil {
				item = old
			}
			f.name[i] = fieldpath.Step{Key: fieldpath.String(fieldpath.As[any](item, key)), InList: true}
			f.itemKeys[i] = key
		}
	}
	return f
}

// overlaps reports whether one of others is f, contains f or lies within f.
func (f field) overlaps(others []field) bool {
	return slices.ContainsFunc(others, func(other field) bool { return f.name.Overlaps(other.name) })
}
