package validate

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/validate/internal/catalog"
)

// A manifest is the object under examination, and knows how to speak of its parts.
type manifest struct {
	title
	object map[string]any
}

// A title is what messages call an object.
type title struct {
	api  catalog.API
	name string
	// alias stands for the kind and the name, if it is set.
	alias string
}

type groupKind struct{ group, kind string }

func newManifest(object map[string]any) manifest {
	api := catalog.API{Version: fieldpath.As[string](object, "apiVersion"), Kind: fieldpath.As[string](object, "kind")}
	return manifest{title{api: api, name: fieldpath.As[string](object, "metadata", "name")}, object}
}

func (t title) groupKind() groupKind { return groupKind{t.api.Group(), t.api.Kind} }

func (t title) is(group, kind string) bool { return t.api.Kind == kind && t.api.Group() == group }

func (t title) String() string {
	if t.api.Kind == "" {
		return "this document"
	}
	return cmp.Or(t.alias, strings.TrimSpace(t.api.Kind+" "+t.name))
}

// problem words its message as "<what> in <kind> <name>: <reason>".
func (t title) problem(rule string, path Path, what, reason string) Problem {
	p := Problem{Rule: rule, Path: path, Message: what + " in " + t.String()}
	if reason != "" {
		p.Message, p.reasons = p.Message+": "+reason, []string{reason}
	}
	return p
}

// fieldProblem is like problem, for a message that starts with some words and then names the field.
func (t title) fieldProblem(rule string, path Path, words, subject, reason string) Problem {
	p := t.problem(rule, path, words+" "+subject, reason)
	p.Subject, p.SubjectAt = subject, len(words)+1
	return p
}

func (t title) warn(rule string, path Path, what, reason string) Problem {
	return t.problem(rule, path, what, reason).asWarning()
}

func (s manifest) invalid(path Path, reason string) Problem {
	words := "invalid"
	if shown := s.show(path); shown != "" {
		words = "invalid value " + shown + " for"
	}
	return s.fieldProblem(InvalidValue, path, words, brief(path), reason)
}

func (s manifest) missing(path Path, reason string) Problem {
	words := "missing field"
	if _, present := path.Get(s.object); present {
		words = "empty field"
	}
	return s.fieldProblem(MissingField, path, words, brief(path), reason)
}

func (s manifest) unknown(path Path) Problem {
	return s.fieldProblem(UnknownField, path, "unknown field", quote(path.Field()), "").atKey()
}

// longestShown keeps messages to a line or two. Longer values are left out, not cut, so
// that whoever hides secrets in a report finds them whole.
const longestShown = 80

// show returns a scalar as it may stand in a message, or "".
func (s manifest) show(path Path) string {
	value, _ := path.Get(s.object)
	text, isScalar := fieldpath.Text(value)
	if !isScalar || s.isSecret(path) || utf8.RuneCountInString(text) > longestShown {
		return ""
	}
	if _, isString := value.(string); isString {
		return quote(text)
	}
	return text
}

// isSecret covers misspelt and misplaced data too.
func (s manifest) isSecret(path Path) bool {
	return strings.EqualFold(s.api.Kind, "Secret") && len(path) > 0 && path[0].Key != "metadata" && path[0].Key != "type"
}

// describe names the type of a value, and shows it where it can.
func (s manifest) describe(path Path) string {
	value, _ := path.Get(s.object)
	noun := "number"
	switch value.(type) {
	case nil:
		return "null"
	case map[string]any:
		return "a map"
	case []any:
		return "a list"
	case string:
		noun = "string"
	case bool:
		noun = "boolean"
	}
	if shown := s.show(path); shown != "" {
		return fmt.Sprintf("the %s %s", noun, shown)
	}
	return "a " + noun
}

// brief keeps the last two keys of a path: ports[0].name.
func brief(path Path) string {
	if len(path) == 0 {
		return "object"
	}
	keys := 0
	for i := len(path) - 1; i > 0; i-- {
		if !path[i].InList {
			if keys++; keys == 2 {
				return path[i:].String()
			}
		}
	}
	return path.String()
}

func quote(text string) string { return strconv.Quote(text) }
