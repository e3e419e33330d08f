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

// A manifest is the object being checked. Its methods create the problems for its fields.
type manifest struct {
	title
	object map[string]any
}

// A title holds the kind and name with which messages refer to an object.
type title struct {
	api  catalog.API
	name string
	// alias, if set, is what messages call the object instead, as in "the pods of Deployment shop".
	alias string
}

type groupKind struct{ group, kind string }

func newManifest(object map[string]any) manifest {
	api := catalog.API{Version: fieldpath.As[string](object, "apiVersion"), Kind: fieldpath.As[string](object, "kind")}
	return manifest{title{api: api, name: fieldpath.As[string](object, "metadata", "name")}, object}
}

// get returns the value of a field, or nil.
func (s manifest) get(path Path) any {
	value, _ := path.Get(s.object)
	return value
}

// has reports whether a field is present, even if it is null.
func (s manifest) has(path Path) bool {
	_, present := path.Get(s.object)
	return present
}

func (t title) groupKind() groupKind { return groupKind{t.api.Group(), t.api.Kind} }

func (t title) is(group, kind string) bool { return t.api.Kind == kind && t.api.Group() == group }

// fullKind returns the apiVersion and the kind, as in "apps/v1 Deployment".
func (t title) fullKind() string { return t.api.Version + " " + t.api.Kind }

func (t title) String() string {
	if t.api.Kind == "" {
		return "this document"
	}
	return cmp.Or(t.alias, strings.TrimSpace(t.api.Kind+" "+t.name))
}

// problem returns an error with the message "<what> in <kind> <name>: <reason>".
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
	return s.fieldProblem(InvalidValue, path, words, shortPath(path), reason)
}

func (s manifest) missing(path Path, reason string) Problem {
	words := "missing field"
	if s.has(path) {
		words = "empty field"
	}
	return s.fieldProblem(MissingField, path, words, shortPath(path), reason)
}

func (s manifest) forbidden(path Path, reason string) Problem {
	return s.fieldProblem(ForbiddenField, path, "forbidden field", shortPath(path), reason).atKey()
}

func (s manifest) cannotChange(rule string, path Path, reason string) Problem {
	return s.fieldProblem(rule, path, "cannot change", path.String(), reason)
}

func (s manifest) unknown(path Path) Problem {
	return s.fieldProblem(UnknownField, path, "unknown field", quote(path.Field()), "").atKey()
}

// maxShownLength is the length of the longest value that a message quotes, which keeps messages to a line or two. A
// longer value is omitted rather than shortened, because redaction would not recognise part of a secret.
const maxShownLength = 80

// show formats a scalar for a message. It returns "" for other values, and for secret or long ones.
func (s manifest) show(path Path) string {
	value := s.get(path)
	text, isScalar := fieldpath.Text(value)
	if !isScalar || s.isSecret(path) || utf8.RuneCountInString(text) > maxShownLength {
		return ""
	}
	if _, isString := value.(string); isString {
		return quote(text)
	}
	return text
}

// isSecret reports whether a field may hold a Secret's data, even under a misspelt or misplaced key.
func (s manifest) isSecret(path Path) bool {
	return strings.EqualFold(s.api.Kind, "Secret") && len(path) > 0 && path[0].Key != "metadata" &&
		path[0].Key != "type"
}

// inStringData reports whether a Secret has a key in stringData, which the server moves to data.
func (s manifest) inStringData(key string) bool {
	return s.api.Kind == "Secret" && fieldpath.As[any](s.object, "stringData", key) != nil
}

// describe returns the type of a value and, if it may be shown, the value, as in: the string "80".
func (s manifest) describe(path Path) string {
	noun := "number"
	switch s.get(path).(type) {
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

// shortPath formats the last two keys of a path, as in ports[0].name.
func shortPath(path Path) string {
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
