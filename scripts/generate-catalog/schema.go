package main

import (
	"encoding/json"
	"maps"
	"slices"
)

// A schema has a field for each OpenAPI keyword that the catalog keeps. Decoding a CRD's schema into this type drops
// descriptions and CEL rules.
type schema struct {
	// Ref names a row of custom_schemas.tsv. If it is set, no other field is.
	Ref string `json:"$ref,omitempty"`

	Type     string            `json:"type,omitempty"`
	Format   string            `json:"format,omitempty"`
	Pattern  string            `json:"pattern,omitempty"`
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

// dropStatus makes a kind's schema accept any status. Controllers write the status and people do not,
// so its schema would only make the catalog larger and slower to compile.
func (s *schema) dropStatus() {
	if status := s.Properties["status"]; status != nil {
		*status = schema{Type: status.Type, Default: status.Default, PreserveUnknown: true}
	}
}

// makeNullableOptional stops requiring the fields that may be null, at any depth. A server that decodes an object
// into its Go type before it validates it fills in such fields, as OpenShift does for SecurityContextConstraints.
func (s *schema) makeNullableOptional() {
	s.Required = slices.DeleteFunc(s.Required, func(name string) bool {
		return s.Properties[name] != nil && s.Properties[name].Nullable
	})
	for _, part := range s.parts() {
		part.makeNullableOptional()
	}
}

// parts returns the schemas of the fields, list items and map values that s describes.
func (s *schema) parts() []*schema {
	parts := slices.AppendSeq([]*schema{s.Items, s.AdditionalProperties}, maps.Values(s.Properties))
	return slices.DeleteFunc(parts, func(part *schema) bool { return part == nil })
}

// allowOperatorKinds adds the Flux Operator's kinds to those that an Alert or a Receiver may name. The operator patches
// the two CRDs in this way when it installs Flux.
func (s *schema) allowOperatorKinds() {
	for _, field := range []string{"eventSources", "resources"} {
		if list := s.Properties["spec"].Properties[field]; list != nil {
			kind := list.Items.Properties["kind"]
			kind.Enum = append(kind.Enum, json.RawMessage(`"FluxInstance"`), json.RawMessage(`"ResourceSet"`),
				json.RawMessage(`"ResourceSetInputProvider"`))
		}
	}
}
