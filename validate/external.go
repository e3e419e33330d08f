package validate

import (
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/violation"
)

// checkAgainst judges a custom resource by a JSON Schema from a schema location.
func (v *Validator) checkAgainst(s manifest, schema *jsonschema.Schema) []Problem {
	draft := v.decodeMetadata(s)
	object := withoutNulls(draft.object)
	var problems []Problem
	for _, broken := range violation.List(schema.Validate(object), object) {
		switch broken.Keyword {
		case violation.Surplus:
			meant := broken.Meant(schema, object)
			problems = append(problems, s.unknown(broken.Path).suggesting(meant))
			draft.touched = append(draft.touched, broken.Path.Parent().Child(meant))
		case violation.Missing:
			problems = append(problems, s.missing(broken.Path, ""))
		case "type":
			problems = append(problems, s.problem(WrongType, broken.Path, "wrong type for "+brief(broken.Path), broken.Message))
		default:
			problems = append(problems, s.invalid(broken.Path, broken.Message).suggesting(broken.Meant(schema, object)))
		}
	}
	return slices.Concat(draft.problems, draft.independent(problems))
}

// withoutNulls drops null fields, as the server does before it validates.
func withoutNulls(object map[string]any) any {
	pruned := fieldpath.Clone(object)
	for _, value := range fieldpath.Walk(pruned) {
		maps.DeleteFunc(fieldpath.As[map[string]any](value), func(_ string, field any) bool { return field == nil })
	}
	return pruned
}
