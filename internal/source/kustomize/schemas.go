package kustomize

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

// The schemas of CRDs are often most of a build's text, and are seldom changed by it. kustomize therefore gets a short
// string in place of each schema, and the schema is put back in the result. A patch that reaches into a schema fails
// on that string, and the build is then run again with the schemas in place.

// withheld holds the schemas that one run does not pass to kustomize, keyed by the strings that replace them. If the
// map is nil, all schemas are passed to kustomize.
type withheld map[string]schema

// A schema is the schema of one version of a CRD.
type schema struct {
	data any
	crd  placed.Value
}

// take returns an object's data without its schemas. isCRD is false if the data is unchanged.
func (w withheld) take(object placed.Value) (data any, isCRD bool) {
	data = object.Data
	if w == nil || !deploy.CRDKind.Matches(object) {
		return data, false
	}
	for i, version := range object.Items("spec", "versions") {
		if content := version.Get("schema"); content.Exists() {
			name := fmt.Sprintf("schema-%x", fieldpath.Hash(content.Data))
			w[name] = schema{content.Data, object}
			data, isCRD = schemaPath(i).With(data, name), true
		}
	}
	return data, isCRD
}

// restore returns a built object with its schemas put back. It is then printed in the style of the original CRD.
func (w withheld) restore(object placed.Value) placed.Value {
	for i, version := range object.Items("spec", "versions") {
		if s, isWithheld := w[version.Text("schema")]; isWithheld {
			object = s.crd.Becomes(schemaPath(i).With(object.Data, s.data))
		}
	}
	return object
}

func schemaPath(version int) fieldpath.Path {
	return fieldpath.New("spec", "versions").Item(version).Child("schema")
}

// withoutSchemas returns the text of a file, in which each CRD is replaced by its JSON without the schemas.
func (f files) withoutSchemas(file string) string {
	text := f.Repository.Text(file)
	documents, _ := f.Repository.Documents(file) // the caller has read the file
	var result strings.Builder
	copied := 0
	for _, d := range documents {
		if !d.IsCRD() || !f.readsAlike(d) {
			continue
		}
		if data, isCRD := f.schemas.take(placed.Of(d)); isCRD {
			short, _ := json.Marshal(data) // decoded data always encodes
			fmt.Fprintf(&result, "%s\n%s\n", text[copied:d.Offset], short)
			copied = d.Offset + len(d.Text)
		}
	}
	return result.String() + text[copied:]
}

// readsAlike reports whether kustomize decodes a document to the same object as we do. It may not: it refuses a
// repeated key, and reads an unquoted "on" as a string.
func (f files) readsAlike(d *renderer.Document) bool {
	isAlike, _ := deploy.Remember(f.Repository, fieldpath.Hash(d.Text), func() (bool, error) {
		node, err := yaml.Parse(d.Text)
		return err == nil && len(d.Duplicates()) == 0 && reflect.DeepEqual(decode(node), d.Object()), err
	})
	return isAlike
}
