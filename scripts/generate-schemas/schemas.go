package main

import (
	"cmp"
	"encoding/json"
	"path"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// openAPISchema is the part of OpenAPI that we keep. It omits the keywords required and enum. The server's validation
// code enforces both, and is right wherever it disagrees with the OpenAPI document.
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

// formats maps the types that have their own JSON decoding to the format that the catalog checks them with.
var formats = map[string]string{
	"io.k8s.apimachinery.pkg.api.resource.Quantity":   "quantity",
	"io.k8s.apimachinery.pkg.util.intstr.IntOrString": "int-or-string",
	"io.k8s.apimachinery.pkg.apis.meta.v1.MicroTime":  "micro-time",
}

// tabulate adds the kinds of Kubernetes 1.minor, and the schemas that they use, to the two tables.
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
				// A subresource has no schema here, but needs a row because Helm lists it in .Capabilities.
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

// reference returns the schema to use in place of a $ref to name. It adds the definitions that the schema refers to,
// directly or not, to the map used.
func (a api) reference(name string, used map[string]*openAPISchema) *openAPISchema {
	if format, special := formats[name]; special {
		return &openAPISchema{Format: format}
	}
	definition := a.definitions[name]
	if len(definition.Properties) == 0 {
		holdsAnyJSON := strings.HasSuffix(name, "RawExtension") || strings.HasSuffix(name, "FieldsV1")
		if definition.Type == "object" && holdsAnyJSON {
			return &openAPISchema{}
		}
		return a.compact(definition, used)
	}
	parts := strings.Split(name, ".")
	short := strings.Join(parts[len(parts)-3:], ".") // group, version, type
	if _, seen := used[short]; !seen {
		used[short] = nil // stops the recursion, since JSONSchemaProps refers to itself
		used[short] = a.compact(definition, used)
	}
	return &openAPISchema{Ref: short}
}

// compact returns a schema with only the keywords that the catalog needs.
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
	// Defaults matter only for list keys, which are strings: a port with no protocol duplicates a TCP port.
	if s.Type == "string" && string(s.Default) != `""` {
		kept.Default = s.Default
	}
	for name, property := range s.Properties {
		kept.Properties[name] = a.compact(property, used)
	}
	return kept
}
