package validate

import (
	"iter"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
)

// each yields the path and value of every field that matches one of the patterns. A pattern, such as
// "containers[].ports[].name", is relative to the path from, and [] stands for every item of a list.
func (m manifest) each(from Path, patterns ...string) iter.Seq2[Path, any] {
	return func(yield func(Path, any) bool) {
		start := m.get(from)
		for _, pattern := range patterns {
			if start == nil || !follow(append(make(Path, 0, usualDepth), from...), start, pattern, yield) {
				return
			}
		}
	}
}

// usualDepth is a capacity that fits most paths, so that a walk rarely has to grow its path.
const usualDepth = 16

// follow yields the fields of value that match pattern. at is the path of value. follow reuses the memory of at, so
// it yields copies of the paths.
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

// stringsContaining yields the strings of the resource that contain a substring.
func (r *resource) stringsContaining(sign string) iter.Seq2[Path, string] {
	holds := func(text string) bool { return strings.Contains(text, sign) }
	return func(yield func(Path, string) bool) {
		// Most objects can skip the walk, which allocates a path for every value.
		if !slices.ContainsFunc(r.texts, holds) {
			return
		}
		for path, value := range fieldpath.Walk(r.object) {
			if text := fieldpath.As[string](value); holds(text) && !yield(path, text) {
				return
			}
		}
	}
}

// excerpt returns the words `it contains "<piece>", because ` for a message, or "" if the field at path is secret.
func (m manifest) excerpt(path Path, piece string) string {
	if m.isSecret(path) {
		return ""
	}
	return "it contains " + quote(piece) + ", because "
}

// onlyList formats names to follow "has" in a message: "only a, b", or "none".
func onlyList(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return "only " + strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", ")
}
