package main

import (
	"cmp"
	"encoding/json"
	"path"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// openAPISchema is the part of OpenAPI that we keep. It leaves out required and enum:
// the server's own code has those rules, and where the two differ the server is right.
type openAPISchema struct {
	Ref                  string                    `json:"$ref,omitempty"`
	Type                 string                    `json:"type,omitempty"`
	Format               string                    `json:"format,omitempty"`
	Properties           map[string]*openAPISchema `json:"properties,omitempty"`
	AdditionalProperties *openAPISchema            `json:"additionalProperties,omitempty"`
	Items                *openAPISchema            `json:"items,omitempty"`
	ListKeys             []string                  `json:"x-kubernetes-list-map-keys,omitempty"`
	ListType             string                    `json:"x-kubernetes-list-type,omitempty"`
	Default              json.RawMessage           `json:"default,omitempty"`

	AllOf    []*openAPISchema          `json:"allOf,omitempty"`
	MergeKey string                    `json:"x-kubernetes-patch-merge-key,omitempty"`
	Kinds    []metav1.GroupVersionKind `json:"x-kubernetes-group-version-kind,omitempty"`
}

// formats stand in for the types that decode themselves.
var formats = map[string]string{
	"io.k8s.apimachinery.pkg.api.resource.Quantity":   "quantity",
	"io.k8s.apimachinery.pkg.util.intstr.IntOrString": "int-or-string",
	"io.k8s.apimachinery.pkg.apis.meta.v1.MicroTime":  "micro-time",
}

func (a api) tabulate(minor int, schemas, kinds table) {
	definitionOf := map[string]string{}
	for name, definition := range a.definitions {
		for _, kind := range definition.Kinds {
			definitionOf[path.Join(kind.Group, kind.Version, kind.Kind)] = name
		}
	}
	rows, used := map[string]string{}, map[string]*openAPISchema{}
	for _, list := range a.resources {
		for _, resource := range list.APIResources {
			kind := list.GroupVersion + "/" + resource.Kind
			if strings.Contains(resource.Name, "/") {
				// Helm lists these in .Capabilities too.
				rows[kind] = cmp.Or(rows[kind], "-\t-")
				continue
			}
			scope := map[bool]string{true: "namespace", false: "cluster"}[resource.Namespaced]
			rows[kind] = a.reference(definitionOf[kind], used).Ref + "\t" + scope
		}
	}
	for kind, row := range rows {
		kinds.add(kind, minor, row)
	}
	for name, schema := range used {
		text, _ := json.Marshal(schema)
		schemas.add(name, minor, string(text))
	}
}

// reference returns the schema to use in place of a named one, and records what it needs.
func (a api) reference(name string, used map[string]*openAPISchema) *openAPISchema {
	if format, special := formats[name]; special {
		return &openAPISchema{Format: format}
	}
	definition := a.definitions[name]
	if len(definition.Properties) == 0 {
		if definition.Type == "object" && (strings.HasSuffix(name, "RawExtension") || strings.HasSuffix(name, "FieldsV1")) {
			return &openAPISchema{}
		}
		return a.compact(definition, used)
	}
	parts := strings.Split(name, ".")
	short := strings.Join(parts[len(parts)-3:], ".") // group, version, type
	if _, seen := used[short]; !seen {
		used[short] = nil // JSONSchemaProps refers to itself
		used[short] = a.compact(definition, used)
	}
	return &openAPISchema{Ref: short}
}

func (a api) compact(s *openAPISchema, used map[string]*openAPISchema) *openAPISchema {
	switch {
	case s == nil:
		return nil
	case len(s.AllOf) == 1:
		return a.compact(s.AllOf[0], used)
	case s.Ref != "":
		return a.reference(path.Base(s.Ref), used)
	}
	kept := &openAPISchema{
		Type:                 s.Type,
		Format:               s.Format,
		Items:                a.compact(s.Items, used),
		AdditionalProperties: a.compact(s.AdditionalProperties, used),
		ListKeys:             s.ListKeys,
		Properties:           map[string]*openAPISchema{},
	}
	if s.ListType == "" && s.MergeKey != "" {
		kept.ListKeys = []string{s.MergeKey}
	}
	if s.ListType == "set" {
		kept.ListType = s.ListType
	}
	// Only the defaults of list keys matter: a port with no protocol repeats a TCP one.
	if s.Type == "string" && string(s.Default) != `""` {
		kept.Default = s.Default
	}
	for name, property := range s.Properties {
		kept.Properties[name] = a.compact(property, used)
	}
	return kept
}
