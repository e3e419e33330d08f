package catalog

import (
	"cmp"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/violation"
)

// Misfits returns the sorted paths of the values that the API server could not decode: unknown fields,
// wrong types and wrong formats.
func (s *Schema) Misfits(value any) []fieldpath.Path {
	if s.fits(value) {
		return nil
	}
	var paths []fieldpath.Path
	for _, v := range violation.List(s.compiled.Validate(value), value) {
		paths = append(paths, v.Path)
	}
	return paths
}

// fits reports whether a value is valid. It is a fast path for valid objects: the jsonschema library
// is slow because it builds the path of every value that it visits.
func (s *Schema) fits(value any) bool {
	if s.format != nil {
		return s.format.fits(value)
	}
	if s.Type == "" || value == nil {
		return true
	}
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			if field := cmp.Or(s.Entries, s.Properties[key]); field == nil || !field.fits(child) {
				return false
			}
		}
		return s.Type == "object"
	case []any:
		return s.Items != nil && !slices.ContainsFunc(value, func(item any) bool { return !s.Items.fits(item) })
	case string:
		return s.Type == "string"
	case bool:
		return s.Type == "boolean"
	}
	return s.Type == "number"
}

// emptySchema returns a compiled schema with no constraints. The library uses -1 for a limit that is not set.
func emptySchema() *jsonschema.Schema {
	return &jsonschema.Schema{
		Draft:         jsonschema.Draft7,
		MinProperties: -1, MaxProperties: -1, MinItems: -1, MaxItems: -1, MaxContains: -1,
		MinLength: -1, MaxLength: -1,
	}
}

// rejectAll is the schema for unknown fields. Unlike additionalProperties: false, it reports each
// unknown field as a separate error with its own path.
var rejectAll = &jsonschema.Schema{Draft: jsonschema.Draft7, Always: new(false)}

// compile fills in s.compiled directly. The library's compiler would first check our own schemas
// against the meta-schema, which takes longer than validating a release.
func (s *Schema) compile() {
	s.format = formats[s.Format]
	if s.format != nil {
		s.compiled.Extensions = map[string]jsonschema.ExtSchema{"format": s.format}
		return
	}
	if s.Type != "" {
		s.compiled.Types = []string{s.Type, "null"}
	}
	switch {
	case s.Items != nil:
		s.compiled.Items = s.Items.compiled
	case s.Entries != nil:
		s.compiled.AdditionalProperties = s.Entries.compiled
	case s.Type == "object":
		s.compiled.AdditionalProperties = rejectAll
		s.compiled.Properties = make(map[string]*jsonschema.Schema, len(s.Properties))
		for name, property := range s.Properties {
			s.compiled.Properties[name] = property.compiled
		}
	}
}
