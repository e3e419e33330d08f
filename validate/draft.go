package validate

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/spelling"
	"helm-validate/validate/internal/catalog"
)

// A draft is a copy of an object in which the fields that the server could not decode have been corrected or removed.
// Validating the draft finds the errors that one wrong type would otherwise hide.
type draft struct {
	object   map[string]any
	problems []Problem
	// touched holds the paths of the fields that were corrected or removed.
	touched []Path
}

// decode checks one part of the manifest against that part's schema, and returns the resulting draft.
func (v *Validator) decode(m manifest, schema *catalog.Schema, part Path) *draft {
	d := &draft{object: m.object}
	for _, inner := range schema.Misfits(m.get(part)) {
		path := part.Join(inner)
		misfit := m.get(path)
		if field := schema.At(inner); field != nil {
			d.problems = append(d.problems, m.undecodableValue(path, field))
			d.put(path, coerce(misfit, field), field)
			continue
		}
		d.put(path, nil, nil)
		parent := schema.At(inner.Parent())
		p := m.unknown(path)
		p.Exists, p.Hint = v.whereFieldBelongs(m, path)
		if meant, certain := spelling.Suggest(path.Field(), maps.Keys(parent.Properties)); m.mayRename(p, meant) {
			p = p.suggest(meant, certain)
			d.put(path.Parent().Child(meant), misfit, parent.Properties[meant])
		}
		d.problems = append(d.problems, p)
	}
	return d
}

// mayRename reports whether to suggest another name for an unknown field. It returns false if the object already has
// a field named meant, or if the unknown field is valid elsewhere and its name differs from meant in more than case.
func (m manifest) mayRename(p Problem, meant string) bool {
	return meant != "" && !m.has(p.Path.Parent().Child(meant)) &&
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
	switch parent := path.Parent().At(d.object).(type) {
	case []any:
		parent[path[len(path)-1].Index] = value
	case map[string]any:
		if parent[path.Field()] = value; value == nil {
			delete(parent, path.Field())
		}
	}
}

// withoutSideEffects removes the problems that may be caused by the draft's own changes.
func (d *draft) withoutSideEffects(problems []Problem) []Problem {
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
