package validate

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/spelling"
	"helm-validate/validate/internal/apiserver"
	"helm-validate/validate/internal/catalog"
)

// checkBuiltin checks an object of a built-in kind. The schema finds every field that the server could not decode,
// and the API server's own code validates the rest.
func (v *Validator) checkBuiltin(s manifest, schema *catalog.Schema) []Problem {
	draft := v.decode(s, schema, nil)
	problems := draft.problems
	if kind := apiserver.Builtin(s.api.Version, s.api.Kind); kind != nil {
		problems = append(problems, draft.independent(v.create(s, kind, draft.object, schema))...)
	}
	return withoutConsequences(s, append(problems, v.checkListKeys(s, schema)...))
}

// undecodableValue returns the problem for a value that does not fit its field's type or format.
func (s manifest) undecodableValue(path Path, schema *catalog.Schema) Problem {
	value := s.get(path)
	text, isString := value.(string)
	_, isInteger := value.(int64)
	switch {
	case isInteger && (schema.Format == "int32" || schema.Format == "int-or-string"):
		return s.invalid(path, "it does not fit in 32 bits")
	case !isString || !schema.TakesText():
		return s.wrongType(path, schema.Description())
	case schema.Format == "quantity":
		meant := likelyQuantity(text, schema)
		// 1GiB can only mean 1Gi, but 1GB may also mean 1G.
		written := strings.TrimRight(strings.ReplaceAll(text, " ", ""), "bB")
		return s.invalid(path, "it must be "+schema.Description()).suggest(meant, strings.EqualFold(written, meant))
	case schema.Format == "byte" && s.api.Kind == "Secret":
		return s.invalid(path, "it must be base64").
			withHint("encode it with b64enc, or put plain text under stringData")
	}
	return s.invalid(path, "it must be "+schema.Description())
}

func (s manifest) wrongType(path Path, wanted string) Problem {
	reason := "expected " + wanted + ", got " + s.describe(path)
	return s.fieldProblem(WrongType, path, "wrong type for", shortPath(path), reason)
}

// likelyQuantity returns the quantity that a text such as 512MB, "2 GB" or 1gib probably means, or "".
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

// A draft is an object whose undecodable fields have been corrected or removed, so that one wrong type does not
// hide the object's other errors.
type draft struct {
	object   map[string]any
	problems []Problem
	// touched holds the paths of the fields that were corrected or removed.
	touched []Path
}

// decode checks one part of the manifest against that part's schema, and returns the resulting draft.
func (v *Validator) decode(s manifest, schema *catalog.Schema, part Path) *draft {
	d := &draft{object: s.object}
	value := s.get(part)
	for _, inner := range schema.Misfits(value) {
		path := part.Join(inner)
		misfit, _ := inner.Get(value)
		if field := schema.At(inner); field != nil {
			d.problems = append(d.problems, s.undecodableValue(path, field))
			d.put(path, coerce(misfit, field), field)
			continue
		}
		d.put(path, nil, nil)
		parent := schema.At(inner.Parent())
		meant, certain := spelling.Suggest(path.Field(), maps.Keys(parent.Properties))
		p := s.unknown(path)
		p.Exists, p.Hint = v.whereFieldBelongs(s, path)
		if s.mayRename(p, meant) {
			p = p.suggest(meant, certain)
			d.put(path.Parent().Child(meant), misfit, parent.Properties[meant])
		}
		d.problems = append(d.problems, p)
	}
	return d
}

// mayRename reports whether to suggest another name for an unknown field. It returns false if the object already has
// a field named meant, or if the unknown field is valid elsewhere and its name differs from meant in more than case.
func (s manifest) mayRename(p Problem, meant string) bool {
	return meant != "" && !s.has(p.Path.Parent().Child(meant)) &&
		(p.Exists == Nowhere || strings.EqualFold(meant, p.Path.Field()))
}

// put sets a field if the value fits its schema, and otherwise drops the field.
func (d *draft) put(path Path, value any, schema *catalog.Schema) {
	if schema == nil || len(schema.Misfits(value)) > 0 {
		value = nil
	}
	if d.touched == nil {
		d.object = fieldpath.Clone(d.object).(map[string]any)
	}
	d.touched = append(d.touched, path)
	switch parent, _ := path.Parent().Get(d.object); parent := parent.(type) {
	case []any:
		parent[path[len(path)-1].Index] = value
	case map[string]any:
		if parent[path.Field()] = value; value == nil {
			delete(parent, path.Field())
		}
	}
}

// independent removes the problems that may be caused by the draft's own changes.
func (d *draft) independent(problems []Problem) []Problem {
	if d.touched == nil {
		return problems
	}
	touched, misplaced := fieldpath.NewIndex(d.touched, func(path Path) Path { return path }), map[string]bool{}
	for _, p := range d.problems {
		if p.Rule == UnknownField {
			misplaced[p.Path.Field()] = true
		}
	}
	return slices.DeleteFunc(problems, func(p Problem) bool {
		overlaps := len(touched.Above(p.Path)) + len(touched.At(p.Path)) + len(touched.Under(p.Path))
		return overlaps > 0 || p.Rule == MissingField && misplaced[p.Path.Field()]
	})
}

// coerce returns a value of the schema's type to use in place of a scalar of the wrong type, or nil.
func coerce(value any, schema *catalog.Schema) any {
	text, isScalar := fieldpath.Text(value)
	if number, err := strconv.ParseInt(text, 10, 64); err == nil && schema.Type == "integer" {
		return number
	} else if truth, err := strconv.ParseBool(text); err == nil && schema.Type == "boolean" {
		return truth
	} else if schema.Format == "byte" {
		return "AA=="
	} else if isScalar {
		return text
	}
	return nil
}
