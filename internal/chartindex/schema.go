package chartindex

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"helm-validate/internal/base/download"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/textfile"
)

// SchemaFile is the name of a chart's schema for its values.
const SchemaFile = "values.schema.json"

// A Schema is a compiled values.schema.json.
type Schema struct {
	*jsonschema.Schema
	// Skipped lists the $refs that were not followed. Any value passes those parts of the schema.
	Skipped []string
}

// ValuesSchema returns the component's compiled values.schema.json. That file must exist. It is compiled once for
// all releases of the chart. Remote $refs are followed only if fetch is set.
func (c *Component) ValuesSchema(fetch bool) (Schema, error) {
	return c.schemas.Do(fetch, func() (Schema, error) { return compileSchema(c.Files[SchemaFile], fetch) })
}

// CompileSchemas compiles the schemas of all components ahead of their first use.
func (x *Index) CompileSchemas() {
	for c := range x.Top.All {
		if c.Files[SchemaFile] != nil {
			_, _ = c.ValuesSchema(false) // a later call returns the same error
		}
	}
}

func compileSchema(file *textfile.File, fetch bool) (schema Schema, err error) {
	defer func() {
		if cause := recover(); cause != nil { // the library panics on a few bad patterns
			err = fmt.Errorf("%v", cause)
		}
	}()
	text := []byte(file.Text)
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		return schema, err // a json.Decoder would ignore text after the schema
	}
	if !fetch && strings.Contains(file.Text, "$ref") {
		if text, schema.Skipped, err = withoutRemoteReferences(file.Text); err != nil {
			return schema, err
		}
	}
	compiler := jsonschema.NewCompiler()
	compiler.LoadURL = func(reference string) (io.ReadCloser, error) {
		content := []byte("true") // Helm, too, accepts anything for a urn: reference
		var err error
		if fetch && download.IsURL(reference) {
			content, err = download.Cached(reference)
		} else if !strings.HasPrefix(reference, "urn:") {
			schema.Skipped = append(schema.Skipped, reference)
		}
		return io.NopCloser(bytes.NewReader(content)), err
	}
	if err := compiler.AddResource("file:///"+SchemaFile, bytes.NewReader(text)); err != nil {
		return schema, err
	}
	schema.Schema, err = compiler.Compile("file:///" + SchemaFile)
	return schema, err
}

// withoutRemoteReferences returns the text of a schema without its $refs to other hosts, and those $refs.
func withoutRemoteReferences(schema string) (text []byte, dropped []string, err error) {
	var document any
	decoder := json.NewDecoder(strings.NewReader(schema))
	decoder.UseNumber()
	if err := decoder.Decode(&document); err != nil {
		return nil, nil, err
	}
	dropped = dropRemoteReferences(document)
	text, err = json.Marshal(document)
	return text, dropped, err
}

// dropRemoteReferences removes the $refs to other hosts from a decoded schema, and returns them as they
// were written. It resolves each $ref against the enclosing $ids, because a relative reference under a
// remote $id is remote too.
func dropRemoteReferences(schema any) (dropped []string) {
	own, referring := map[string]bool{}, map[string][]map[string]any{}
	var visit func(value any, base *url.URL)
	visit = func(value any, base *url.URL) {
		resolve := func(keyword string) (*url.URL, bool) {
			written := fieldpath.As[string](value, keyword)
			address, err := base.Parse(written)
			if written == "" || err != nil {
				return base, false
			}
			address.Fragment, address.RawFragment = "", ""
			return address, true
		}
		if base, _ = resolve("$id"); fieldpath.As[string](value, "$id") == "" {
			base, _ = resolve("id") // draft 4 of JSON Schema calls it id
		}
		own[base.String()] = true
		if address, refers := resolve("$ref"); refers && download.IsURL(address.String()) {
			referring[address.String()] = append(referring[address.String()], value.(map[string]any))
		}
		for _, child := range fieldpath.Children(value) {
			visit(child, base)
		}
	}
	visit(schema, &url.URL{Scheme: "file", Path: "/" + SchemaFile})
	for _, address := range slices.Sorted(maps.Keys(referring)) {
		for _, part := range referring[address] {
			if !own[address] {
				dropped = append(dropped, fieldpath.As[string](part, "$ref"))
				delete(part, "$ref")
			}
		}
	}
	return dropped
}

// maxChoiceDepth limits the search for enums, because a schema can refer to itself.
const maxChoiceDepth = 8

// choices returns the keys that have an enum in a schema.
func choices(schema *jsonschema.Schema, at fieldpath.Path) (found []flow.Choice) {
	for schema.Ref != nil {
		schema = schema.Ref
	}
	if len(schema.Enum) > 0 && len(at) > 0 {
		return []flow.Choice{{Key: at, Values: schema.Enum}}
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		if len(at) < maxChoiceDepth {
			found = append(found, choices(schema.Properties[name], at.Child(name))...)
		}
	}
	return found
}

// zeros holds the zero value of each type of JSON Schema.
var zeros = map[string]any{
	"boolean": false, "string": "", "integer": 0.0, "number": 0.0, "array": []any{}, "object": map[string]any{},
}

// declared returns what the charts' values.schema.json files say about a key.
func (x *Index) declared(key fieldpath.Path) (d flow.Declaration) {
	for c := range x.Top.All {
		if c.Files[SchemaFile] == nil || !key.Within(c.Prefix) {
			continue
		}
		top, _ := c.ValuesSchema(false) // a schema that does not compile declares nothing
		if schema := schemaAt(top.Schema, key[len(c.Prefix):]); schema != nil {
			d = flow.Declaration{Values: schema.Enum, Closed: schema.AdditionalProperties == false}
			for _, name := range slices.Backward(schema.Types) {
				if zero, known := zeros[name]; known {
					d.Zero = zero
				}
			}
		}
	}
	return d
}

// schemaAt returns the part of a schema that describes a key, or nil.
func schemaAt(schema *jsonschema.Schema, key fieldpath.Path) *jsonschema.Schema {
	for schema != nil && schema.Ref != nil {
		schema = schema.Ref
	}
	if schema == nil || len(key) == 0 {
		return schema
	}
	items, _ := schema.Items.(*jsonschema.Schema)
	others, _ := schema.AdditionalProperties.(*jsonschema.Schema)
	child := cmp.Or(schema.Properties[key[0].Key], items, schema.Items2020, others)
	if child == nil && key[0].Key == flow.Any && len(schema.Properties) > 0 {
		// A template that ranges over a map treats all its entries alike, so use the schema of any one of them.
		child = schema.Properties[slices.Min(slices.Collect(maps.Keys(schema.Properties)))]
	}
	return schemaAt(child, key[1:])
}
