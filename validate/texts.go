package validate

import (
	"iter"
	"slices"
	"strings"

	"helm-validate/internal/fieldpath"
)

// texts yields the strings of an object that hold a sign. A CRD's are documentation.
func (m *member) texts(sign string) iter.Seq2[Path, string] {
	return func(yield func(Path, string) bool) {
		if m.api == crdAPI || !holds(m.object, sign) {
			return
		}
		for path, value := range fieldpath.Walk(m.object) {
			if text := fieldpath.As[string](value); strings.Contains(text, sign) && !yield(path, text) {
				return
			}
		}
	}
}

// holds spares most objects the walk, which builds a path for every value.
func holds(value any, sign string) bool {
	switch value := value.(type) {
	case string:
		return strings.Contains(value, sign)
	case []any:
		for _, item := range value {
			if holds(item, sign) {
				return true
			}
		}
	case map[string]any:
		for _, field := range value {
			if holds(field, sign) {
				return true
			}
		}
	}
	return false
}

// excerpt starts a reason with a piece of a value, unless that is secret.
func (m *member) excerpt(path Path, piece string) string {
	if m.isSecret(path) {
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
