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
func (m manifest) get(path Path) any { return path.At(m.object) }

// has reports whether a field is present, even if it is null.
func (m manifest) has(path Path) bool {
	_, present := path.Get(m.object)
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

// fieldProblem is like problem, for a message that starts with prefix and then names the field as subject.
func (t title) fieldProblem(rule string, path Path, prefix, subject, reason string) Problem {
	p := t.problem(rule, path, prefix+" "+subject, reason)
	p.Subject, p.SubjectAt = subject, len(prefix)+1
	return p
}

// pathProblem is like fieldProblem, and names the field by the end of its path.
func (t title) pathProblem(rule string, path Path, prefix, reason string) Problem {
	return t.fieldProblem(rule, path, prefix, shortPath(path), reason)
}

func (t title) warn(rule string, path Path, what, reason string) Problem {
	return t.problem(rule, path, what, reason).asWarning()
}

func (m manifest) invalid(path Path, reason string) Problem {
	prefix := "invalid"
	if shown := m.show(path); shown != "" {
		prefix = "invalid value " + shown + " for"
	}
	return m.pathProblem(InvalidValue, path, prefix, reason)
}

func (m manifest) missing(path Path, reason string) Problem {
	prefix := "missing field"
	if m.has(path) {
		prefix = "empty field"
	}
	return m.pathProblem(MissingField, path, prefix, reason)
}

func (m manifest) forbidden(path Path, reason string) Problem {
	return m.pathProblem(ForbiddenField, path, "forbidden field", reason).atKey()
}

func (m manifest) cannotChange(rule string, path Path, reason string) Problem {
	return m.fieldProblem(rule, path, "cannot change", path.String(), reason)
}

func (m manifest) wrongType(path Path, wanted string) Problem {
	reason := "expected " + wanted + ", got " + m.describe(path)
	return m.pathProblem(WrongType, path, "wrong type for", reason)
}

func (m manifest) unknown(path Path) Problem {
	return m.fieldProblem(UnknownField, path, "unknown field", quote(path.Field()), "").atKey()
}

// maxShownLength is the length of the longest value that a message quotes, which keeps messages to a line or two. A
// longer value is omitted rather than shortened, because redaction would not recognise part of a secret.
const maxShownLength = 80

// show formats a scalar for a message. It returns "" for other values, and for secret or long ones.
func (m manifest) show(path Path) string {
	value := m.get(path)
	text, isScalar := fieldpath.Text(value)
	if !isScalar || m.isSecret(path) || utf8.RuneCountInString(text) > maxShownLength {
		return ""
	}
	if _, isString := value.(string); isString {
		return quote(text)
	}
	return text
}

// isSecret reports whether a field may hold a Secret's data, even under a misspelt or misplaced key.
func (m manifest) isSecret(path Path) bool {
	return strings.EqualFold(m.api.Kind, "Secret") && len(path) > 0 && path[0].Key != "metadata" &&
		path[0].Key != "type"
}

// inStringData reports whether a Secret has a key in stringData, which the server moves to data.
func (m manifest) inStringData(key string) bool {
	return m.api.Kind == "Secret" && fieldpath.As[any](m.object, "stringData", key) != nil
}

// describe returns the type of a value and, if it may be shown, the value, as in: the string "80".
func (m manifest) describe(path Path) string {
	noun := "number"
	switch m.get(path).(type) {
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
	if shown := m.show(path); shown != "" {
		return fmt.Sprintf("the %s %s", noun, shown)
	}
	return "a " + noun
}

// shortPath formats the last two keys of a path, as in ports[0].name. It adds a key if the result would look like a
// field at the top of the object, other than in a pod template.
func shortPath(path Path) string {
	if len(path) == 0 {
		return "object"
	}
	keys := 0
	for i := len(path) - 1; i > 0; i-- {
		if !path[i].InList {
			looksLikeTop := path[i].Key == "spec" && !strings.HasSuffix(strings.ToLower(path[i-1].Key), "template")
			if keys++; keys > 2 || keys == 2 && (!looksLikeTop || path[i-1].InList) {
				return path[i:].String()
			}
		}
	}
	return path.String()
}

func quote(text string) string { return strconv.Quote(text) }
