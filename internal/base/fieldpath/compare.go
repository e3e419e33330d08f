package fieldpath

import (
	"maps"
	"reflect"
)

// Merge returns base with the entries of override set in it, at any depth. Only maps are merged: any other
// value in override replaces the one in base. Neither argument is modified.
func Merge(base, override any) any {
	fields, isMap := override.(map[string]any)
	merged := maps.Clone(As[map[string]any](base))
	if !isMap || merged == nil {
		return override
	}
	for key, value := range fields {
		merged[key] = Merge(merged[key], value)
	}
	return merged
}

// A Change is a value that differs between two documents. An absent value is nil.
type Change struct {
	Path          Path
	Before, After any
}

// Diff returns the innermost values in which two documents differ. It compares lists by index. If keepWhole
// is not nil and returns true for two maps or lists that differ, they are reported as one change.
func Diff(before, after any, keepWhole func(before, after any) bool) (changes []Change) {
	var compare func(at Path, before, after any)
	compare = func(at Path, before, after any) {
		if reflect.DeepEqual(before, after) {
			return
		}
		_, isScalar := Text(before)
		if isScalar || reflect.TypeOf(before) != reflect.TypeOf(after) || keepWhole != nil && keepWhole(before, after) {
			changes = append(changes, Change{at, before, after})
			return
		}
		for step, child := range Children(before) {
			other, _ := Path{step}.Get(after)
			compare(at.Join(Path{step}), child, other)
		}
		for step, child := range Children(after) {
			if _, inBoth := (Path{step}).Get(before); !inBoth {
				compare(at.Join(Path{step}), nil, child)
			}
		}
	}
	compare(nil, before, after)
	return changes
}
