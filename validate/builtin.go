package validate

import (
	"strings"

	"helm-validate/validate/internal/apiserver"
	"helm-validate/validate/internal/catalog"
)

// checkBuiltin checks an object of a built-in kind. The schema finds every field that the server could not decode,
// and the API server's own code validates the rest.
func (v *Validator) checkBuiltin(m manifest, schema *catalog.Schema) []Problem {
	draft := v.decode(m, schema, nil)
	problems := draft.problems
	if kind := apiserver.Builtin(m.api.Version, m.api.Kind); kind != nil {
		problems = append(problems, draft.withoutSideEffects(v.create(m, kind, draft.object, schema))...)
	}
	return withoutConsequences(m, append(problems, v.checkListKeys(m, schema)...))
}

// undecodableValue returns the problem for a value that does not fit its field's type or format.
func (m manifest) undecodableValue(path Path, schema *catalog.Schema) Problem {
	value := m.get(path)
	text, isString := value.(string)
	_, isInteger := value.(int64)
	switch {
	case isInteger && (schema.Format == "int32" || schema.Format == "int-or-string"):
		return m.invalid(path, "it does not fit in 32 bits")
	case !isString || !schema.TakesText():
		return m.wrongType(path, schema.Description())
	case schema.Format == "quantity":
		meant := likelyQuantity(text)
		if len(schema.Misfits(meant)) > 0 {
			meant = ""
		}
		// 1GiB can only mean 1Gi, but 1GB may also mean 1G.
		written := strings.TrimRight(strings.ReplaceAll(text, " ", ""), "bB")
		return m.invalid(path, "it must be "+schema.Description()).suggest(meant, strings.EqualFold(written, meant))
	case schema.Format == "byte" && m.api.Kind == "Secret":
		return m.invalid(path, "it must be base64").
			withHint("encode it with b64enc, or put plain text under stringData")
	}
	return m.invalid(path, "it must be "+schema.Description())
}

// likelyQuantity returns the quantity that a text such as 512MB, "2 GB" or 1gib may mean, or "".
func likelyQuantity(text string) string {
	number := strings.TrimRight(text, " bBkKmMgGtTiI")
	unit := strings.ToUpper(strings.TrimSpace(text[len(number):]))
	if unit == "" || !strings.Contains("KMGT", unit[:1]) {
		return ""
	}
	return number + unit[:1] + "i"
}
