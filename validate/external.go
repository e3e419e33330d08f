package validate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/violation"
)

// checkLocated judges a custom resource by a schema from a location: as the server would
// judge its CRD or, if no CRD could have that schema, by the rules of JSON Schema.
func (v *Validator) checkLocated(s manifest, in standIn) []Problem {
	kind, err := v.compileStandIn(in)
	if err == nil {
		return allowForOtherUses(s, v.checkKind(s, kind))
	}
	problems := append(v.checkAgainst(s, in.located.Schema), v.checkObjectMeta(s)...)
	if in.located.HasRules() {
		p := v.unchecked(s, "").hinting("name its CRD with --crds")
		p.Message = fmt.Sprintf("the CEL rules of %s were not checked, as its schema is not one that a CRD can have: %v", s, err)
		problems = append(problems, p)
	}
	return problems
}

func (v *Validator) checkAgainst(s manifest, schema *jsonschema.Schema) []Problem {
	draft := v.decodeMetadata(s)
	object := withoutNulls(draft.object)
	var problems []Problem
	for _, broken := range violation.List(schema.Validate(object), object) {
		switch broken.Keyword {
		case violation.Surplus:
			meant, certain := broken.Suggest(schema, object)
			problems = append(problems, s.unknown(broken.Path).suggestingIf(meant, certain))
			draft.touched = append(draft.touched, broken.Path.Parent().Child(meant))
		case violation.Missing:
			problems = append(problems, s.missing(broken.Path, ""))
		case "type":
			problems = append(problems, s.fieldProblem(WrongType, broken.Path, "wrong type for", brief(broken.Path), broken.Message))
		default:
			problems = append(problems, s.invalid(broken.Path, broken.Message).suggestingIf(broken.Suggest(schema, object)))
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
