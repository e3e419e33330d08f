package violation

import (
	"cmp"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/spelling"
)

// Meant returns the key or the enum value that the violation is a slip for, or "".
func (v Violation) Meant(schema *jsonschema.Schema, document any) string {
	if v.Keyword == Surplus {
		return spelling.Nearest(v.Path.Field(), maps.Keys(schemaAt(schema, v.Path.Parent()).Properties))
	}
	var choices []string
	for _, choice := range schemaAt(schema, v.Path).Enum {
		choices = append(choices, fieldpath.As[string](choice))
	}
	value, _ := v.Path.Get(document)
	if text := fieldpath.As[string](value); text != "" {
		return spelling.Nearest(text, slices.Values(choices))
	}
	return ""
}

// schemaAt follows properties, items and $refs. It gives an empty schema where they end.
func schemaAt(schema *jsonschema.Schema, path fieldpath.Path) *jsonschema.Schema {
	switch {
	case schema == nil:
		return &jsonschema.Schema{}
	case schema.Ref != nil:
		return schemaAt(schema.Ref, path)
	case len(path) == 0:
		return schema
	case path[0].InList:
		items, _ := schema.Items.(*jsonschema.Schema)
		return schemaAt(cmp.Or(items, schema.Items2020), path[1:])
	}
	return schemaAt(schema.Properties[path[0].Key], path[1:])
}
