package violation

import (
	"cmp"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/spelling"
)

// Suggest returns the key or the enum value that was probably meant, or "", as [spelling.Suggest] does.
func (v Violation) Suggest(schema *jsonschema.Schema, document any) (meant string, certain bool) {
	if v.Keyword == Surplus {
		return spelling.Suggest(v.Path.Field(), maps.Keys(schemaAt(schema, v.Path.Parent()).Properties))
	}
	var choices []string
	for _, choice := range schemaAt(schema, v.Path).Enum {
		choices = append(choices, fieldpath.As[string](choice))
	}
	value, _ := v.Path.Get(document)
	if text := fieldpath.As[string](value); text != "" {
		return spelling.Suggest(text, slices.Values(choices))
	}
	return "", false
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
