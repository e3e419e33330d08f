package validate

import (
	"iter"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
)

// each yields the values that a pattern such as "containers[].ports[].name" leads to.
func (s manifest) each(from Path, pattern string) iter.Seq2[Path, any] {
	return func(yield func(Path, any) bool) {
		if start, _ := from.Get(s.object); start != nil {
			follow(append(make(Path, 0, usualDepth), from...), start, pattern, yield)
		}
	}
}

// usualDepth is room for most paths, so that a walk can do with one.
const usualDepth = 16

// follow overwrites what lies beyond the end of its path.
func follow(at Path, value any, pattern string, yield func(Path, any) bool) bool {
	if value == nil || pattern == "" {
		return value == nil || yield(slices.Clone(at), value)
	}
	if rest, isList := strings.CutPrefix(pattern, "[]"); isList {
		for i, item := range fieldpath.As[[]any](value) {
			if !follow(append(at, fieldpath.Step{Index: i, InList: true}), item, rest, yield) {
				return false
			}
		}
		return true
	}
	pattern = strings.TrimPrefix(pattern, ".")
	end := strings.IndexAny(pattern, ".[")
	if end < 0 {
		end = len(pattern)
	}
	key := pattern[:end]
	return follow(append(at, fieldpath.Step{Key: key}), fieldpath.As[any](value, key), pattern[end:], yield)
}
