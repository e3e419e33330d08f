package renderer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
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
			failures = append(failures, &Failure{
				Rule: InvalidChart, Message: "invalid " + schemaFile + ": " + err.Error(), Origin: Origin{Place: file.Line(1), Approximate: true},
			})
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
			if meant := broken.Meant(schema.Schema, values); meant != "" {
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
	var document any
	decoder := json.NewDecoder(strings.NewReader(file.Text))
	decoder.UseNumber()
	if err := decoder.Decode(&document); err != nil {
		return schema, err
	}
	if !fetch {
		schema.skipped = dropRemoteReferences(document)
	}
	text, err := json.Marshal(document)
	if err != nil {
		return schema, err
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

func dropRemoteReferences(schema any) (dropped []string) {
	own := map[string]bool{}
	var referring []map[string]any
	for _, value := range fieldpath.Walk(schema) {
		own[strings.TrimSuffix(fieldpath.As[string](value, "$id"), "#")] = true
		if download.IsURL(fieldpath.As[string](value, "$ref")) {
			referring = append(referring, value.(map[string]any))
		}
	}
	for _, part := range referring {
		reference := fieldpath.As[string](part, "$ref")
		if address, _, _ := strings.Cut(reference, "#"); !own[address] {
			delete(part, "$ref")
			dropped = append(dropped, reference)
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
