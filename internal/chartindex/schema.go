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

	"github.com/santhosh-tekuri/jsonschema/v5"

	"helm-validate/internal/base/download"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/textfile"
)

const SchemaFile = "values.schema.json"

type Schema struct {
	*jsonschema.Schema
	// Skipped are the $refs that were not followed. They allow anything.
	Skipped []string
}

// ValuesSchema compiles once for all the releases of a chart.
func (u *Component) ValuesSchema(fetch bool) (Schema, error) {
	return u.schemas.Do(fetch, func() (Schema, error) { return compileSchema(u.Files[SchemaFile], fetch) })
}

func (c *Index) CompileSchemas() {
	for u := range c.Top.All {
		if u.Files[SchemaFile] != nil {
			_, _ = u.ValuesSchema(false) // checkValues gets the same result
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
		return schema, err // a decoder would overlook what follows the schema
	}
	text := []byte(file.Text)
	if !fetch && strings.Contains(file.Text, "$ref") {
		if text, schema.Skipped, err = withoutRemoteReferences(file.Text); err != nil {
			return schema, err
		}
	}
	compiler := jsonschema.NewCompiler()
	compiler.LoadURL = func(reference string) (io.ReadCloser, error) {
		content := []byte("true") // as Helm has it for a urn:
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

// dropRemoteReferences resolves each $ref against the $ids around it, since under a remote
// one a relative reference is remote too. It returns them as they are written.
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
			base, _ = resolve("id") // as draft 4 has it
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
