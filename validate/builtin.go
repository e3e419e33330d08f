package validate

import (
	"strings"

	"helm-validate/validate/internal/apiserver"
	"helm-validate/validate/internal/catalog"
)

// checkBuiltin lets the schema find what the server could not decode, and the server's
// own code judge the rest.
func (v *Validator) checkBuiltin(s manifest, schema *catalog.Schema) []Problem {
	draft := v.decode(s, schema, nil)
	problems := draft.problems
	if kind := apiserver.Builtin(s.api.Version, s.api.Kind); kind != nil {
		problems = append(problems, draft.independent(v.create(s, kind, draft.object, schema))...)
	}
	return withoutConsequences(s, append(problems, v.checkListKeys(s, schema)...))
}

func (s manifest) misfit(path Path, schema *catalog.Schema) Problem {
	value, _ := path.Get(s.object)
	text, isString := value.(string)
	_, isInteger := value.(int64)
	switch {
	case isInteger && (schema.Format == "int32" || schema.Format == "int-or-string"):
		return s.invalid(path, "it does not fit in 32 bits")
	case !isString || !schema.TakesText():
		return s.wrongType(path, schema.Description())
	case schema.Format == "quantity":
		meant := likelyQuantity(text, schema)
		// 1GiB can only be 1Gi, while 1GB may be 1G too.
		written := strings.TrimRight(strings.ReplaceAll(text, " ", ""), "bB")
		return s.invalid(path, "it must be "+schema.Description()).suggestingIf(meant, strings.EqualFold(written, meant))
	case schema.Format == "byte" && s.api.Kind == "Secret":
		return s.invalid(path, "it must be base64").hinting("encode it with b64enc, or put plain text under stringData")
	}
	return s.invalid(path, "it must be "+schema.Description())
}

func (s manifest) wrongType(path Path, wanted string) Problem {
	return s.fieldProblem(WrongType, path, "wrong type for", brief(path), "expected "+wanted+", got "+s.describe(path))
}

// likelyQuantity reads 512MB, "2 GB" and 1gib as people mean them.
func likelyQuantity(text string, schema *catalog.Schema) string {
	number := strings.TrimRight(text, " bBkKmMgGtTiI")
	unit := strings.ToUpper(strings.TrimSpace(text[len(number):]))
	if unit == "" || !strings.Contains("KMGT", unit[:1]) {
		return ""
	}
	if meant := number + unit[:1] + "i"; len(schema.Misfits(meant)) == 0 {
		return meant
	}
	return ""
}
