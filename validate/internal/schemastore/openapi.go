package schemastore

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"helm-validate/internal/base/fieldpath"
)

// A Schema is a JSON Schema that was loaded from a schema location.
type Schema struct {
	*jsonschema.Schema
	document map[string]any
}

const (
	extension       = "x-kubernetes-"
	preserveUnknown = extension + "preserve-unknown-fields"
	intOrString     = extension + "int-or-string"
)

// HasRules reports whether the schema has CEL rules, which JSON Schema validation ignores.
func (s *Schema) HasRules() bool { return s.hasKey(extension + "validations") }

// hasKey reports whether any key in the schema, at any depth, starts with prefix.
func (s *Schema) hasKey(prefix string) bool {
	for path := range fieldpath.Walk(s.document) {
		if strings.HasPrefix(path.Field(), prefix) {
			return true
		}
	}
	return false
}

// OpenAPI converts the schema to the OpenAPI form of a CRD, undoing the changes made by the tools that
// convert CRDs to JSON Schema. It fails if the schema uses something that a CRD cannot express.
func (s *Schema) OpenAPI() (map[string]any, error) {
	root, _ := fieldpath.Clone(s.document).(map[string]any)
	if root == nil {
		return nil, errors.New("the schema is not a JSON object")
	}
	root["type"] = "object"
	fromCRD := s.hasKey(extension)
	err := restore(root, fromCRD)
	// A CRD may constrain only metadata.name and metadata.generateName. Anything else was added by a converter.
	if metadata := fieldpath.As[map[string]any](root, "properties", "metadata"); metadata != nil {
		delete(metadata, preserveUnknown)
		if fromCRD {
			maps.DeleteFunc(fieldpath.As[map[string]any](metadata, "properties"), func(name string, _ any) bool {
				return name != "name" && name != "generateName"
			})
		}
	}
	return root, err
}

var (
	// unsupportedKeywords are the keywords of JSON Schema that a CRD would ignore or reject.
	unsupportedKeywords = strings.Fields(`$ref $dynamicRef $recursiveRef additionalItems const contains
		dependencies dependentRequired dependentSchemas if patternProperties prefixItems propertyNames
		unevaluatedItems unevaluatedProperties`)
	// annotations are the keywords of JSON Schema that do not affect validation.
	annotations = strings.Fields(`$schema $id id $defs definitions description title example externalDocs`)
)

// restore converts a schema and its subschemas to the CRD form, in place. fromCRD is set if the schema
// was generated from a CRD.
func restore(node map[string]any, fromCRD bool) error {
	if err := checkKeywords(node); err != nil {
		return err
	}
	maps.DeleteFunc(node, func(keyword string, _ any) bool { return slices.Contains(annotations, keyword) })
	restoreType(node)
	restoreBound(node, "exclusiveMinimum", "minimum")
	restoreBound(node, "exclusiveMaximum", "maximum")
	if err := restoreUnknownFields(node, fromCRD); err != nil {
		return err
	}
	parts := []any{node["items"], node["additionalProperties"]}
	parts = slices.AppendSeq(parts, maps.Values(fieldpath.As[map[string]any](node, "properties")))
	for _, part := range parts {
		if part, isSchema := part.(map[string]any); isSchema {
			if err := restore(part, fromCRD); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkKeywords returns an error if a schema uses an unsupported keyword. It also searches allOf,
// anyOf, oneOf and not, because restore does not descend into those.
func checkKeywords(node map[string]any) error {
	for _, keyword := range unsupportedKeywords {
		if _, used := node[keyword]; used {
			return fmt.Errorf("it has %s", keyword)
		}
	}
	for _, branches := range []string{"allOf", "anyOf", "oneOf", "not"} {
		for path := range fieldpath.Walk(node[branches]) {
			if slices.Contains(unsupportedKeywords, path.Field()) && path.Parent().Field() != "properties" {
				return fmt.Errorf("it has %s", path.Field())
			}
		}
	}
	return nil
}

// restoreType gives a schema a single type, as a CRD requires.
func restoreType(node map[string]any) {
	if types, several := node["type"].([]any); several {
		if slices.Contains(types, "null") {
			node["nullable"] = true
		}
		types = slices.DeleteFunc(types, func(name any) bool { return name == "null" })
		if len(types) == 1 {
			node["type"] = types[0]
		} else if len(types) == 2 && slices.Contains(types, "string") && slices.Contains(types, "integer") {
			node[intOrString] = true
		}
	}
	text, integer := map[string]any{"type": "string"}, map[string]any{"type": "integer"}
	for _, choice := range []string{"anyOf", "oneOf"} {
		if reflect.DeepEqual(node[choice], []any{text, integer}) ||
			reflect.DeepEqual(node[choice], []any{integer, text}) {
			node[intOrString] = true
			delete(node, choice)
		}
	}
	switch {
	case node[intOrString] == true:
		delete(node, "type")
	case node["type"] != nil:
	case node["properties"] != nil || node["additionalProperties"] != nil:
		node["type"] = "object"
	case node["items"] != nil:
		node["type"] = "array"
	default:
		node[preserveUnknown] = true
	}
	if node["type"] == "array" && node["items"] == nil {
		node["items"] = map[string]any{}
	}
}

// restoreBound converts an exclusive bound from a number, as in later drafts of JSON Schema, to
// OpenAPI's form: a minimum or maximum, and a boolean.
func restoreBound(node map[string]any, exclusive, bound string) {
	if _, isFlag := node[exclusive].(bool); !isFlag && node[exclusive] != nil {
		node[bound] = node[exclusive]
		node[exclusive] = true
	}
}

// restoreUnknownFields marks the objects that allow unknown fields. JSON Schema allows them by default, but a CRD
// does not. A schema that was not generated from a CRD may describe only part of the object, so its objects still
// allow unknown fields.
func restoreUnknownFields(node map[string]any, fromCRD bool) error {
	others, isFlag := node["additionalProperties"].(bool)
	switch {
	case isFlag:
		delete(node, "additionalProperties")
		if others {
			node[preserveUnknown] = true
		}
	case node["additionalProperties"] != nil && node["properties"] != nil:
		return errors.New("it has both properties and additionalProperties")
	case node["type"] == "object" && node["additionalProperties"] == nil && (!fromCRD || node["properties"] == nil):
		node[preserveUnknown] = true
	}
	return nil
}
