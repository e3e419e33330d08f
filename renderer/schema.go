package renderer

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
	"helm-validate/internal/base/violation"
)

const schemaFile = "values.schema.json"

// checkValues does the work of Helm's own check, which gives no paths, and fetches
// whatever a schema refers to.
func (r *Release) checkValues() []*Failure {
	var failures []*Failure
	for u := range r.chart.top.units {
		file := u.files[schemaFile]
		values, present := u.Prefix.Get(r.Values())
		if r.options.SkipSchema || file == nil || !present || !r.prepared.Enabled[u.Path] {
			continue
		}
		schema, err := u.valuesSchema(r.options.FetchSchemas)
		if err != nil {
			failures = append(failures, schemaFailure(file, err))
			continue
		}
		for _, reference := range schema.skipped {
			failures = append(failures, uncheckedReference(file, reference))
		}
		for _, broken := range violation.List(schema.Validate(values), values) {
			// With a part of the schema left out, these may fail although the whole would pass.
			if len(schema.skipped) > 0 && (broken.Keyword == "oneOf" || broken.Keyword == "not") {
				continue
			}
			key := u.Prefix.Join(broken.Path)
			hint := ""
			if meant, _ := broken.Suggest(schema.Schema, values); meant != "" {
				hint = fmt.Sprintf("did you mean %q?", meant)
			}
			failures = append(failures, &Failure{
				Rule: ValuesSchema, Key: key, Hint: hint,
				Message: fmt.Sprintf("%s does not fit %s: %s", strings.TrimSpace("value "+key.String()), file.Path, broken.Message),
			})
		}
	}
	return failures
}

type valuesSchema struct {
	*jsonschema.Schema
	// skipped are the $refs that were not followed. They allow anything.
	skipped []string
}

// valuesSchema compiles once for all the releases of a chart.
func (u *unit) valuesSchema(fetch bool) (valuesSchema, error) {
	return u.schemas.Do(fetch, func() (valuesSchema, error) { return compileSchema(u.files[schemaFile], fetch) })
}

func (c *Chart) compileSchemas() {
	for u := range c.top.units {
		if u.files[schemaFile] != nil {
			_, _ = u.valuesSchema(false) // checkValues gets the same result
		}
	}
}

func compileSchema(file *File, fetch bool) (schema valuesSchema, err error) {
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
		if text, schema.skipped, err = withoutRemoteReferences(file.Text); err != nil {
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
			schema.skipped = append(schema.skipped, reference)
		}
		return io.NopCloser(bytes.NewReader(content)), err
	}
	if err := compiler.AddResource("file:///"+schemaFile, bytes.NewReader(text)); err != nil {
		return schema, err
	}
	schema.Schema, err = compiler.Compile("file:///" + schemaFile)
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
	visit(schema, &url.URL{Scheme: "file", Path: "/" + schemaFile})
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

func uncheckedReference(file *File, reference string) *Failure {
	start := max(strings.Index(file.Text, reference), 0)
	return &Failure{
		Rule: UncheckedValues, Origin: Origin{Place: Place{file, start, start}},
		Message: "the values were not checked against " + reference,
		Hint:    "pass --fetch-schemas to download it, as Helm does",
	}
}
