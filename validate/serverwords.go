package validate

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/spelling"
	"helm-validate/validate/internal/apiserver"
	"helm-validate/validate/internal/catalog"
)

// explain puts the server's verdict in plain words, at the fields as they were written.
// A custom resource has no schema.
func (s manifest) explain(verdict apiserver.Verdict, schema *catalog.Schema) []Problem {
	var problems []Problem
	for _, err := range atTheirFields(verdict.Errors) {
		if strings.HasPrefix(err.Detail, "some validation rules were not checked") {
			continue
		}
		for _, place := range s.locate(err, schema) {
			p := s.explainError(err, place.path)
			if place.atKey {
				p = s.problem(p.Rule, p.Path, "invalid key "+quote(p.Path.Field())+" of "+brief(p.Path.Parent()), plainReason(err)).atKey()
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
		// A default, such as a request that is copied from its limit, repeats what is said of that.
		p := s.explainWarning(warning, schema)
		if _, written := p.Path.Get(s.object); written || p.Path.Parent().Field() != "requests" {
			problems = append(problems, p)
		}
	}
	return problems
}

// decidedByType matches the rules that a neighbouring type field decides on.
var decidedByType = regexp.MustCompile(`may only be set|may only be used|must be of type`)

var quotedChoice = regexp.MustCompile(`["']([\w./-]+)["']`)

func (s manifest) explainError(err *field.Error, path Path) Problem {
	reason := plainReason(err)
	value, present := path.Get(s.object)
	switch err.Type {
	case field.ErrorTypeRequired:
		if _, isScalar := fieldpath.Text(value); !isScalar || value == "" {
			if present && !isEmpty(value) && value != "" {
				return s.fieldProblem(MissingField, path, "incomplete", brief(path), reason)
			}
			return s.missing(path, reason)
		}
	case field.ErrorTypeForbidden:
		return s.fieldProblem(ForbiddenField, path, "forbidden field", brief(path), reason).atKey()
	case field.ErrorTypeDuplicate:
		return s.fieldProblem(DuplicateEntry, path, strings.TrimSpace("duplicate value "+s.show(path))+" for", brief(path), reason)
	case field.ErrorTypeNotFound:
		return s.notFound(path)
	case field.ErrorTypeTypeInvalid:
		if wanted := wantedType.FindStringSubmatch(reason); wanted != nil && typeNames[wanted[1]] != "" {
			return s.wrongType(path, typeNames[wanted[1]])
		}
	}
	if value == nil && isZero(badValue(err)) {
		return s.missing(path, reason)
	}
	p := s.invalid(path, reason)
	if text, isText := value.(string); isText && !s.isSecret(path) {
		var choices []string
		for _, choice := range quotedChoice.FindAllStringSubmatch(reason, -1) {
			choices = append(choices, choice[1])
		}
		if err.Type == field.ErrorTypeNotSupported || strings.HasPrefix(reason, "must be") {
			meant, certain := spelling.Suggest(text, slices.Values(choices))
			if text == strings.ToLower(text) && slices.Contains(choices, strings.ToLower(meant)) {
				meant = strings.ToLower(meant) // of http and HTTP, the one in the author's case
				certain = spelling.IsTypo(text, meant)
			}
			p = p.suggestingIf(meant, certain)
		}
	}
	return p
}

var (
	wantedType = regexp.MustCompile(`must be of type ([\w,]+)`)
	typeNames  = map[string]string{
		"string": "a string", "integer": "a whole number", "int32": "a whole number", "int64": "a whole number",
		"number": "a number", "boolean": "true or false",
		"object": "a map", "array": "a list", "integer,string": "a whole number or a string",
	}
)

// notFound speaks of a name that nothing in the same pod has.
func (s manifest) notFound(path Path) Problem {
	if !slices.Contains([]string{"volumeMounts", "volumeDevices"}, path.Parent().Field()) {
		return s.invalid(path, "nothing of that name is defined")
	}
	var volumes []string
	pod := path.Parent().Parent().Parent().Parent().Parent() // of containers[i].volumeMounts[j].name
	list, _ := pod.Child("volumes").Get(s.object)
	for _, volume := range fieldpath.As[[]any](list) {
		volumes = append(volumes, fieldpath.As[string](volume, "name"))
	}
	name, _ := path.Get(s.object)
	p := s.invalid(path, "the pod has no volume of that name")
	p.dependsOn = onVolumes
	return p.suggestingAmong(fieldpath.As[string](name), slices.Values(volumes))
}

var noise = []struct {
	pattern *regexp.Regexp
	instead string
}{
	{regexp.MustCompile(`\s*\((e\.g\. .*)?regex used for validation is '.*'\)`), ""},
	{regexp.MustCompile(`^\S* ?in body `), ""},
	{regexp.MustCompile(`(&|\*|\[\])*\b\w+\.[A-Z]\w+(\{.*\}|\(.*\))|map\[\w+\][\w. ]+(\{.*\}|\(nil\))`), "the value"},
	{regexp.MustCompile(`json: cannot unmarshal (\w+) into Go (?:struct field|value) \w*\.?(\S*) ?of type \S+`), "unexpected $1 $2"},
	{regexp.MustCompile(`\s*\n\s*`), " "},
	{regexp.MustCompile(`^supported values: `), "it must be one of "},
}

// plainReason takes regular expressions and Go syntax out of the server's words.
func plainReason(err *field.Error) string {
	reason := err.Detail
	for _, n := range noise {
		reason = n.pattern.ReplaceAllString(reason, n.instead)
	}
	return strings.TrimSpace(reason)
}

// badValue returns the value that an error complains of, as JSON has it.
func badValue(err *field.Error) (value any) {
	if text, failure := json.Marshal(err.BadValue); failure == nil {
		decoder := json.NewDecoder(strings.NewReader(string(text)))
		decoder.UseNumber()
		_ = decoder.Decode(&value)
	}
	return value
}

func isZero(value any) bool { return value == "" || value == json.Number("0") || isEmpty(value) }

func isEmpty(value any) bool {
	for range fieldpath.Children(value) {
		return false
	}
	_, isScalar := fieldpath.Text(value)
	return !isScalar
}

var warningAtField = regexp.MustCompile(`^((?:spec|metadata|data|stringData|subsets|endpoints|secrets|webhooks)[^ :]*): (.*)`)

func (s manifest) explainWarning(warning string, schema *catalog.Schema) Problem {
	parts := warningAtField.FindStringSubmatch(warning)
	if parts == nil {
		return Problem{Rule: ServerWarning, Warning: true, Path: kindPath, Message: s.String() + ": " + warning, reasons: []string{warning}}.withEvidence(warning)
	}
	path := s.resolve(parts[1], schema)
	if strings.HasPrefix(parts[2], "hides previous definition") {
		path = path.Child("name") // where checkListKeys has it
	} else if strings.HasPrefix(parts[2], "duplicate port definition") {
		path = path.Child("containerPort")
	}
	return s.problem(ServerWarning, path, brief(path), parts[2]).asWarning().withEvidence(warning)
}
