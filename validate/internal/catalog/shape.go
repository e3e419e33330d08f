package catalog

import (
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

// FromCRD converts a CRD's schema to a Schema with only its fields and types, so that the code which suggests
// where a misplaced field belongs works for custom kinds too. The result is not meant for validation.
func FromCRD(root *structuralschema.Structural, minor int) *Schema {
	shape := shapeOf(root)
	if shape.Properties == nil {
		shape.Properties = map[string]*Schema{}
	}
	shape.Type = "object"
	shape.Entries = nil
	shape.compiled = emptySchema()
	shape.Properties["apiVersion"] = &Schema{Type: "string"}
	shape.Properties["kind"] = &Schema{Type: "string"}
	shape.Properties["metadata"] = &Schema{Name: "meta.v1.ObjectMeta"}
	loading.Lock()
	defer loading.Unlock()
	shape.link(Nearest(minor))
	return shape
}

func shapeOf(s *structuralschema.Structural) *Schema {
	switch {
	case s == nil, s.XPreserveUnknownFields && len(s.Properties) == 0:
		return &Schema{}
	case s.XIntOrString:
		return &Schema{Format: "int-or-string"}
	case s.Type == "integer":
		return &Schema{Type: s.Type, Format: "int64"}
	case s.Type == "array":
		return &Schema{Type: s.Type, Items: shapeOf(s.Items)}
	case s.AdditionalProperties != nil && len(s.Properties) == 0:
		return &Schema{Type: s.Type, Entries: shapeOf(s.AdditionalProperties.Structural)}
	}
	shape := &Schema{Type: s.Type, Properties: make(map[string]*Schema, len(s.Properties))}
	for name, property := range s.Properties {
		shape.Properties[name] = shapeOf(&property)
	}
	return shape
}
