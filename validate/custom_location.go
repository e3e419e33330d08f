package validate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/violation"
)

// checkLocated checks a custom resource against a schema from a schema location. It validates as the API server
// would if a CRD had that schema. If the schema uses something that CRDs do not support, the rules of JSON
// Schema apply instead.
func (v *Validator) checkLocated(m manifest, in syntheticCRD) []Problem {
	kind, err := v.compileSynthetic(in)
	if err == nil {
		return withoutDoubtfulNames(m, v.checkKind(m, kind))
	}
	problems := append(v.checkAgainst(m, in.located.Schema), v.checkObjectMeta(m)...)
	if in.located.HasRules() {
		p := v.unchecked(m, "").withHint("name its CRD with --crds")
		const format = "the CEL rules of %s were not checked, because its schema is not valid for a CRD: %v"
		p.Message = fmt.Sprintf(format, m, err)
		problems = append(problems, p)
	}
	return problems
}

// checkAgainst validates an object by the rules of JSON Schema.
func (v *Validator) checkAgainst(m manifest, schema *jsonschema.Schema) []Problem {
	draft := v.decodeMetadata(m)
	object := withoutNulls(draft.object)
	var problems []Problem
	for _, broken := range violation.List(schema.Validate(object), object) {
		switch broken.Keyword {
		case violation.Surplus:
			meant, certain := broken.Suggest(schema, object)
			problems = append(problems, m.unknown(broken.Path).suggest(meant, certain))
			draft.touched = append(draft.touched, broken.Path.Parent().Child(meant))
		case violation.Missing:
			problems = append(problems, m.missing(broken.Path, ""))
		case "type":
			problems = append(problems, m.pathProblem(WrongType, broken.Path, "wrong type for", broken.Message))
		default:
			problems = append(problems, m.invalid(broken.Path, broken.Message).suggest(broken.Suggest(schema, object)))
		}
	}
	return slices.Concat(draft.problems, draft.withoutSideEffects(problems))
}

// withoutNulls drops null fields, as the server does before it validates.
func withoutNulls(object map[string]any) any {
	pruned := fieldpath.Clone(object)
	for _, value := range fieldpath.Walk(pruned) {
		maps.DeleteFunc(fieldpath.As[map[string]any](value), func(_ string, field any) bool { return field == nil })
	}
	return pruned
}
