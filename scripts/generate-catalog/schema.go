package main

import (
	"encoding/json"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// A kind is one version of a CRD.
type kind struct {
	name, version, project, scope, state string
	subresources                         *apiextensions.CustomResourceSubresources
	schema                               *schema
}

// A schema has a field for each OpenAPI keyword that the catalog keeps. Decoding a CRD's schema into
// it drops descriptions, patterns and CEL rules.
type schema struct {
	// Ref names a row of custom_schemas.tsv. If it is set, no other field is.
	Ref string `json:"$ref,omitempty"`

	Type     string            `json:"type,omitempty"`
	Format   string            `json:"format,omitempty"`
	Nullable bool              `json:"nullable,omitempty"`
	Default  json.RawMessage   `json:"default,omitempty"`
	Enum     []json.RawMessage `json:"enum,omitempty"`
	Required []string          `json:"required,omitempty"`

	Minimum          json.Number `json:"minimum,omitempty"`
	Maximum          json.Number `json:"maximum,omitempty"`
	ExclusiveMinimum bool        `json:"exclusiveMinimum,omitempty"`
	ExclusiveMaximum bool        `json:"exclusiveMaximum,omitempty"`
	MultipleOf       json.Number `json:"multipleOf,omitempty"`
	MinLength        json.Number `json:"minLength,omitempty"`
	MaxLength        json.Number `json:"maxLength,omitempty"`
	MinItems         json.Number `json:"minItems,omitempty"`
	MaxItems         json.Number `json:"maxItems,omitempty"`
	MinProperties    json.Number `json:"minProperties,omitempty"`
	MaxProperties    json.Number `json:"maxProperties,omitempty"`

	Properties           map[string]*schema `json:"properties,omitempty"`
	AdditionalProperties *schema            `json:"additionalProperties,omitempty"`
	Items                *schema            `json:"items,omitempty"`
	AllOf                []*schema          `json:"allOf,omitempty"`
	AnyOf                []*schema          `json:"anyOf,omitempty"`
	OneOf                []*schema          `json:"oneOf,omitempty"`
	Not                  *schema            `json:"not,omitempty"`

	IntOrString     bool     `json:"x-kubernetes-int-or-string,omitempty"`
	PreserveUnknown bool     `json:"x-kubernetes-preserve-unknown-fields,omitempty"`
	Embedded        bool     `json:"x-kubernetes-embedded-resource,omitempty"`
	ListType        string   `json:"x-kubernetes-list-type,omitempty"`
	ListMapKeys     []string `json:"x-kubernetes-list-map-keys,omitempty"`
	MapType         string   `json:"x-kubernetes-map-type,omitempty"`
}

func kindsOf(p project, crd apiextensions.CustomResourceDefinition) (kinds []kind, err error) {
	for _, version := range crd.Spec.Versions {
		k := kind{
			name: crd.Spec.Group + "/" + crd.Spec.Names.Kind, version: version.Name, project: p.name + " " + p.version,
			scope: string(crd.Spec.Scope), state: "served", subresources: version.Subresources,
		}
		if !version.Served {
			k.state = "retired"
		} else if version.Deprecated {
			k.state = "deprecated"
		}
		if k.schema, err = reduce(version.Schema.OpenAPIV3Schema); err != nil {
			return nil, err
		}
		kinds = append(kinds, k)
	}
	return kinds, nil
}

// reduce returns the part of a CRD's schema that the catalog keeps.
func reduce(full *apiextensions.JSONSchemaProps) (kept *schema, err error) {
	loosen(full)
	text, err := json.Marshal(full)
	if err == nil {
		err = json.Unmarshal(text, &kept)
	}
	return kept, err
}

// loosen removes each oneOf and not that contains a pattern, and reports whether s contains one. Elsewhere, dropping
// a pattern only makes a schema accept more. Under these two keywords it could make it reject valid values.
func loosen(s *apiextensions.JSONSchemaProps) (hasPattern bool) {
	if s == nil {
		return false
	}
	among := func(schemas []apiextensions.JSONSchemaProps) (found bool) {
		for i := range schemas {
			found = loosen(&schemas[i]) || found
		}
		return found
	}
	if among(s.OneOf) {
		s.OneOf, hasPattern = nil, true
	}
	if loosen(s.Not) {
		s.Not, hasPattern = nil, true
	}
	for name, property := range s.Properties {
		hasPattern = loosen(&property) || hasPattern
		s.Properties[name] = property
	}
	if s.Items != nil {
		hasPattern = loosen(s.Items.Schema) || hasPattern
	}
	if s.AdditionalProperties != nil {
		hasPattern = loosen(s.AdditionalProperties.Schema) || hasPattern
	}
	hasPattern = among(s.AllOf) || hasPattern
	return among(s.AnyOf) || hasPattern || s.Pattern != ""
}
