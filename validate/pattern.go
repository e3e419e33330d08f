package validate

import (
	"iter"
	"strings"

	"helm-validate/internal/fieldpath"
)

// each yields the values that a pattern such as "containers[].ports[].name" leads to.
func (m *member) each(from Path, pattern string) iter.Seq2[Path, any] {
	return func(yield func(Path, any) bool) {
		start, _ := from.Get(m.object)
		follow(from, start, pattern, yield)
	}
}

func follow(at Path, value any, pattern string, yield func(Path, any) bool) bool {
	if value == nil || pattern == "" {
		return value == nil || yield(at, value)
	}
	if rest, isList := strings.CutPrefix(pattern, "[]"); isList {
		for i, item := range fieldpath.As[[]any](value) {
			if !follow(at.Item(i), item, rest, yield) {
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
	child := fieldpath.As[any](value, pattern[:end])
	return child == nil || follow(at.Child(pattern[:end]), child, pattern[end:], yield)
}
