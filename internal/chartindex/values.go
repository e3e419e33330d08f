package chartindex

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"helm-validate/internal/base/download"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/yamldoc"
)

// A Layer holds the values that one file, one flag or one stored revision sets.
type Layer struct {
	Values   map[string]any
	Flag     string
	Revision int
	MadeUp   bool
	Assign   func(into map[string]any) error // applies a flag to the values of the earlier layers
	File     *textfile.File
	Trees    func() []Tree // parses the file's documents on first use
}

// A Tree is a parsed document of a values file, with its offset in the file.
type Tree struct {
	*yamldoc.Tree
	Offset int
}

// FileLayer returns the layer for a values file and its decoded content.
func FileLayer(file *textfile.File, values map[string]any) Layer {
	return Layer{Values: values, File: file, Trees: sync.OnceValue(func() (trees []Tree) {
		for _, part := range textfile.Split(file.Text) {
			if tree, err := yamldoc.Parse(part.Text); err == nil {
				trees = append(trees, Tree{tree, part.Offset})
			}
		}
		return trees
	})}
}

// IsFrom reports whether the layer was read from a file. It compares the path and text, because each merge of
// the values creates new File objects.
func (l Layer) IsFrom(file *textfile.File) bool {
	return l.File != nil && l.File.Path == file.Path && l.File.Text == file.Text
}

// HasAnchor reports whether a key defines a YAML anchor in the file of the layer.
func (l Layer) HasAnchor(key fieldpath.Path) bool {
	return l.File != nil && len(key) > 0 && slices.ContainsFunc(l.Trees(), func(tree Tree) bool {
		entry := tree.Find(key)
		return len(entry.Path) == len(key) && entry.HasAnchor()
	})
}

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
func (u *Component) ValuesSchema(fetch bool) (Schema, error) {
	return u.schemas.Do(fetch, func() (Schema, error) { return compileSchema(u.Files[SchemaFile], fetch) })
}

// CompileSchemas compiles the schemas of all components ahead of their first use.
func (c *Index) CompileSchemas() {
	for u := range c.Top.All {
		if u.Files[SchemaFile] != nil {
			_, _ = u.ValuesSchema(false) // a later call returns the same error
		}
	}
}

func compileSchema(file *textfile.File, fetch bool) (schema Schema, err error) {
	defer func() {
		if cause := recover(); cause != nil { // the library panics on a few bad patterns
			err = fmt.Errorf("%v", cause)
		}
	}()
	if err := json.Unmarshal([]byte(file.Text), new(json.RawMessage)); err != nil {
		return schema, err // a json.Decoder would ignore text after the schema
	}
	text := []byte(file.Text)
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
