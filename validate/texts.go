package validate

import (
	"iter"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
)

// holding yields the strings of the resource that hold a sign.
func (r *resource) holding(sign string) iter.Seq2[Path, string] {
	holds := func(text string) bool { return strings.Contains(text, sign) }
	return func(yield func(Path, string) bool) {
		// This spares most objects the walk, which builds a path for every value.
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

// excerpt starts a reason with a piece of a value, unless that is secret.
func (s manifest) excerpt(path Path, piece string) string {
	if s.isSecret(path) {
		return ""
	}
	return "it has " + quote(piece) + ", since "
}

// listed names some things in a message.
func listed(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return "only " + strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", ")
}
