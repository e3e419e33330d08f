package catalog

import (
	"encoding/json"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"helm-validate/internal/base/fieldpath"
)

// A Schema describes a built-in kind or one of its fields. A Schema with no type and no format accepts anything.
type Schema struct {
	// Name is the name of a shared definition, such as core.v1.Container. It is empty for an inline schema.
	Name       string             `json:"$ref"`
	Type       string             `json:"type"`
	Format     string             `json:"format"`
	Properties map[string]*Schema `json:"properties"`
	Entries    *Schema            `json:"additionalProperties"`
	Items      *Schema            `json:"items"`
	ListKeys   []string           `json:"x-kubernetes-list-map-keys"`
	ListType   string             `json:"x-kubernetes-list-type"`
	Default    string             `json:"default"`

	format   *format
	compiled *jsonschema.Schema
}

type definitionKey struct {
	name  string
	minor int
}

var (
	loading     sync.Mutex
	definitions = map[definitionKey]*Schema{}
)

// Definition returns the named schema for Kubernetes 1.minor. Schemas are parsed on first use.
func Definition(name string, minor int) *Schema {
	loading.Lock()
	defer loading.Unlock()
	return load(definitionKey{name, Nearest(minor)})
}

// load parses a definition and caches it. The caller must hold the loading mutex.
func load(key definitionKey) *Schema {
	if schema, loaded := definitions[key]; loaded {
		return schema
	}
	schema := &Schema{Name: key.name, compiled: emptySchema()}
	definitions[key] = schema
	if err := json.Unmarshal([]byte(rowForVersion(schemaRows()[key.name], key.minor)[0]), schema); err != nil {
		panic("embedded schema " + key.name + ": " + err.Error())
	}
	schema.link(key.minor)
	return schema
}

// link replaces the references in s with their definitions, and then compiles s.
func (s *Schema) link(minor int) {
	resolve := func(child *Schema) *Schema {
		if child != nil && child.Name != "" {
			return load(definitionKey{child.Name, minor})
		}
		if child != nil {
			child.compiled = emptySchema()
			child.link(minor)
		}
		return child
	}
	s.Items, s.Entries = resolve(s.Items), resolve(s.Entries)
	for name, property := range s.Properties {
		s.Properties[name] = resolve(property)
	}
	s.compile()
}

// At returns the schema of the value at a path, or nil if the schema allows no value there.
func (s *Schema) At(path fieldpath.Path) *Schema {
	for _, step := range path {
		switch {
		case s == nil || s.Type == "" && s.Format == "":
			return s
		case step.InList:
			s = s.Items
		case s.Entries != nil:
			s = s.Entries
		default:
			s = s.Properties[step.Key]
		}
	}
	return s
}
