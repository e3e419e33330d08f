package validate

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/spelling"
	"helm-validate/validate/internal/apiserver"
	"helm-validate/validate/internal/catalog"
)

// explain converts the server's verdict to problems at the fields of the manifest. schema is nil for a custom resource.
func (m manifest) explain(verdict apiserver.Verdict, schema *catalog.Schema) []Problem {
	var problems []Problem
	for _, err := range fillInFields(verdict.Errors) {
		if strings.HasPrefix(err.Detail, "some validation rules were not checked") {
			continue
		}
		for _, place := range m.locate(err, schema) {
			p := m.explainError(err, place.path)
			if place.atKey {
				what := "invalid key " + quote(p.Path.Field()) + " of " + shortPath(p.Path.Parent())
				p = m.problem(p.Rule, p.Path, what, plainReason(err)).atKey()
			}
			if p.dependsOn == onNothing && p.Rule != WrongType {
				p.Relational = strings.Contains(err.Detail, selectorMismatch)
				if decidedByType.MatchString(err.Detail) {
					p.dependsOn = onType
				}
			}
			problems = append(problems, p.withEvidence(err.Detail))
		}
	}
	for _, warning := range verdict.Warnings {
		// Skip a warning about an entry of resources.requests that the server copied from resources.limits. The
		// limit has the same warning.
		p := m.explainWarning(warning, schema)
		if m.has(p.Path) || p.Path.Parent().Field() != "requests" {
			problems = append(problems, p)
		}
	}
	return problems
}

// decidedByType matches the errors that depend on a neighbouring field named "type".
var decidedByType = regexp.MustCompile(`may only be set|may only be used|must be of type`)

var quotedChoice = regexp.MustCompile(`["']([\w./-]+)["']`)

// An error in a CEL expression starts with its line and column, and ends with a copy of that line.
var (
	celPlace   = regexp.MustCompile(`ERROR: <input>:(\d+):\d+: `)
	celExcerpt = regexp.MustCompile(`(?s)\s\| .*?\| \.*\^`)
)

// explainError converts one server error to a problem at the given field.
func (m manifest) explainError(err *field.Error, path Path) Problem {
	reason := plainReason(err)
	value := m.get(path)
	switch err.Type {
	case field.ErrorTypeRequired:
		if value == "" || isEmpty(value) {
			return m.missing(path, reason)
		} else if !fieldpath.IsScalar(value) {
			return m.pathProblem(MissingField, path, "incomplete", reason)
		}
	case field.ErrorTypeForbidden:
		return m.forbidden(path, reason)
	case field.ErrorTypeDuplicate:
		return m.pathProblem(DuplicateEntry, path, strings.TrimSpace("duplicate value "+m.show(path))+" for", reason)
	case field.ErrorTypeNotFound:
		return m.notFound(path)
	case field.ErrorTypeTypeInvalid:
		if wanted := wantedType.FindStringSubmatch(reason); wanted != nil && typeNames[wanted[1]] != "" {
			return m.wrongType(path, typeNames[wanted[1]])
		}
	}
	if value == nil && isZero(badValue(err)) {
		return m.missing(path, reason)
	}
	if place := celPlace.FindStringSubmatch(err.Detail); place != nil {
		p := m.invalid(path, celExcerpt.ReplaceAllString(celPlace.ReplaceAllString(reason, ""), ""))
		if strings.Contains(strings.TrimSpace(fieldpath.As[string](value)), "\n") {
			p.Line, _ = strconv.Atoi(place[1])
		}
		return p
	}
	p := m.invalid(path, reason)
	listsChoices := err.Type == field.ErrorTypeNotSupported || strings.HasPrefix(reason, "must be")
	if text, isText := value.(string); isText && listsChoices && !m.isSecret(path) {
		return p.suggest(nearestChoice(text, reason))
	}
	return p
}

// nearestChoice returns the value that was probably meant, from those that the server's message quotes.
func nearestChoice(written, message string) (meant string, certain bool) {
	var choices []string
	for _, choice := range quotedChoice.FindAllStringSubmatch(message, -1) {
		choices = append(choices, choice[1])
	}
	meant, certain = spelling.Suggest(written, slices.Values(choices))
	if lower := strings.ToLower(meant); written == strings.ToLower(written) && slices.Contains(choices, lower) {
		return lower, spelling.IsTypo(written, lower) // if both http and HTTP are allowed, keep the author's case
	}
	return meant, certain
}

var (
	wantedType = regexp.MustCompile(`must be of type ([\w,]+)`)
	typeNames  = map[string]string{
		"string": "a string", "integer": "a whole number", "int32": "a whole number", "int64": "a whole number",
		"number": "a number", "numeric": "a number", "boolean": "true or false",
		"object": "a map", "array": "a list", "integer,string": "a whole number or a string",
	}
)

// notFound returns the problem for a name that is not defined in the pod, such as that of a volume.
func (m manifest) notFound(path Path) Problem {
	if !slices.Contains([]string{"volumeMounts", "volumeDevices"}, path.Parent().Field()) {
		return m.invalid(path, "nothing of that name is defined")
	}
	var volumes []string
	pod := path.Parent().Parent().Parent().Parent().Parent() // up from containers[i].volumeMounts[j].name
	for _, volume := range fieldpath.As[[]any](m.get(pod.Child("volumes"))) {
		volumes = append(volumes, fieldpath.As[string](volume, "name"))
	}
	p := m.invalid(path, "the pod has no volume of that name")
	p.dependsOn = onVolumes
	return p.suggestNearest(fieldpath.As[string](m.get(path)), slices.Values(volumes))
}

// rewordings replace the parts of the server's messages that only a Go programmer would understand.
var rewordings = []struct {
	pattern *regexp.Regexp
	instead string
}{
	{regexp.MustCompile(`\s*\((e\.g\. .*)?regex used for validation is '.*'\)`), ""},
	{regexp.MustCompile(`^\S* ?in body `), ""},
	{regexp.MustCompile(`(&|\*|\[\])*\b\w+\.[A-Z]\w+(\{.*\}|\(.*\))|map\[\w+\][\w. ]+(\{.*\}|\(nil\))`), "the value"},
	{regexp.MustCompile(`json: cannot unmarshal (\w+) into Go (?:struct field|value) \w*\.?(\S*) ?of type \S+`),
		"unexpected $1 $2"},
	{regexp.MustCompile(`\s*\n\s*`), " "},
	{regexp.MustCompile(`^supported values: `), "it must be one of "},
}

// plainReason returns the detail of a server's error without its regular expressions and Go syntax.
func plainReason(err *field.Error) string {
	reason := err.Detail
	for _, r := range rewordings {
		reason = r.pattern.ReplaceAllString(reason, r.instead)
	}
	return strings.TrimSpace(reason)
}

// badValue returns the value that an error is about, as decoded JSON.
func badValue(err *field.Error) (value any) {
	if text, failure := json.Marshal(err.BadValue); failure == nil {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		_ = decoder.Decode(&value)
	}
	return value
}

func isZero(value any) bool { return value == "" || value == json.Number("0") || isEmpty(value) }

// isEmpty reports whether a value is null, an empty map or an empty list.
func isEmpty(value any) bool {
	return !fieldpath.IsScalar(value) && len(fieldpath.As[map[string]any](value))+len(fieldpath.As[[]any](value)) == 0
}

var warningAtField = regexp.MustCompile(
	`^((?:spec|metadata|data|stringData|subsets|endpoints|secrets|webhooks)[^ :]*): (.*)`)

// explainWarning converts a server warning to a problem at the field that the warning names. If it names none, the
// problem is at the field "kind".
func (m manifest) explainWarning(warning string, schema *catalog.Schema) Problem {
	parts := warningAtField.FindStringSubmatch(warning)
	if parts == nil {
		p := Problem{Rule: ServerWarning, Path: kindPath, Message: m.String() + ": " + warning}
		p.reasons = []string{warning}
		return p.asWarning().withEvidence(warning)
	}
	path := m.resolve(parts[1], schema)
	if strings.HasPrefix(parts[2], "hides previous definition") {
		path = path.Child("name") // the same path as checkListKeys reports
	} else if strings.HasPrefix(parts[2], "duplicate port definition") {
		path = path.Child("containerPort")
	}
	p := m.problem(ServerWarning, path, shortPath(path), parts[2]).asWarning().withEvidence(warning)
	if strings.HasPrefix(parts[2], "fractional byte value") {
		return p.withHint(fractionalBytesHint(fieldpath.String(path.At(m.object))))
	}
	return p
}

// fractionalBytesHint returns the advice for a quantity of memory or storage that is not a whole number of bytes.
func fractionalBytesHint(quantity string) string {
	if strings.HasSuffix(quantity, "m") {
		return "the suffix m means thousandths of a byte; write Mi for mebibytes"
	}
	return "the server rewrites it in thousandths of a byte; write a whole number of a smaller unit, such as Mi"
}

// For these schema keywords, the server names the field only in the text of its error.
var (
	failedBranches = regexp.MustCompile(
		`^"(.*)" must (?:not )?validate .*\((oneOf|anyOf|allOf|not)\)(\. Found \d+ valid)?`)
	failedFormat = regexp.MustCompile(
		`^Checked value must be of type (\w+) (?:with format (\w+)|\(default format\)) in (.*)`)
)

// fillInFields fills in Field for the schema errors that name their field only in their text. It drops such an error
// if a more precise one covers the same field.
func fillInFields(errs field.ErrorList) (located field.ErrorList) {
	invalidAt := func(name, reason string) *field.Error {
		return &field.Error{Type: field.ErrorTypeInvalid, Field: name, BadValue: field.OmitValueType{}, Detail: reason}
	}
	var vague field.ErrorList
	for _, err := range errs {
		// An int-or-string has a type error for each of its two types. Keep only the first.
		same := func(other *field.Error) bool { return other.Type == err.Type && other.Field == err.Field }
		if parts := failedBranches.FindStringSubmatch(err.Detail); parts != nil {
			reason := "it matches none of the alternatives in the schema"
			if parts[3] != "" {
				reason = "it matches several alternatives in the schema, but must match only one"
			}
			vague = append(vague, invalidAt(parts[1], reason))
		} else if parts := failedFormat.FindStringSubmatch(err.Detail); parts != nil {
			reason := strings.TrimSpace("it does not fit in the type " + parts[1] + " " + parts[2])
			vague = append(vague, invalidAt(parts[3], reason))
		} else if err.Type != field.ErrorTypeTypeInvalid || !slices.ContainsFunc(located, same) {
			located = append(located, err)
		}
	}
	// Handle the innermost first, because every enclosing oneOf or anyOf fails along with it.
	slices.SortStableFunc(vague, func(a, b *field.Error) int { return len(b.Field) - len(a.Field) })
	for _, err := range vague {
		isWithin := func(other *field.Error) bool { return strings.HasPrefix(other.Field+".", err.Field+".") }
		if !slices.ContainsFunc(located, isWithin) {
			located = append(located, err)
		}
	}
	return located
}
