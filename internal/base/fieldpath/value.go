package fieldpath

import (
	"fmt"
	"hash/maphash"
	"maps"
	"reflect"
	"slices"
)

// Clone copies the maps and lists of a document, and shares its scalars.
func Clone(document any) any {
	switch document := document.(type) {
	case map[string]any:
		clone := maps.Clone(document)
		for key, value := range document {
			clone[key] = Clone(value)
		}
		return clone
	case []any:
		clone := slices.Clone(document)
		for i, item := range document {
			clone[i] = Clone(item)
		}
		return clone
	}
	return document
}

// Text returns a scalar as a template prints it. Maps, lists and null have no text.
func Text(value any) (text string, isScalar bool) {
	switch value := value.(type) {
	case nil, map[string]any, []any:
		return "", false
	case string:
		return value, true
	}
	return fmt.Sprint(value), true
}

// Texts returns the [Text] of each entry of a map.
func Texts(fields map[string]any) map[string]string {
	texts := make(map[string]string, len(fields))
	for key, value := range fields {
		texts[key] = String(value)
	}
	return texts
}

// String is like [Text], for a caller that treats a map, a list or null as "".
func String(value any) string {
	text, _ := Text(value)
	return text
}

// IsScalar reports whether a value is a string, a number or a boolean.
func IsScalar(value any) bool {
	_, isScalar := Text(value)
	return isScalar
}

var seed = maphash.MakeSeed()

// Hash returns a hash of a document. Equal documents have equal hashes, but only within one run of the program.
func Hash(document any) uint64 {
	switch document := document.(type) {
	case map[string]any:
		var sum uint64 // a sum, so that the order of keys does not matter
		for key, value := range document {
			sum += maphash.Comparable(seed, [2]uint64{maphash.String(seed, key), Hash(value)})
		}
		return sum
	case []any:
		chain := uint64(1)
		for _, item := range document {
			chain = maphash.Comparable(seed, [2]uint64{chain, Hash(item)})
		}
		return chain
	}
	return maphash.Comparable(seed, document)
}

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
		sameType := reflect.TypeOf(before) == reflect.TypeOf(after)
		if IsScalar(before) || !sameType || keepWhole != nil && keepWhole(before, after) {
			changes = append(changes, Change{at, before, after})
			return
		}
		for step, child := range Children(before) {
			compare(at.Join(Path{step}), child, Path{step}.At(after))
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
