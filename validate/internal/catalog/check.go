package catalog

import (
	"encoding/base64"
	"math"
	"strings"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"helm-validate/internal/fieldpath"
	"helm-validate/internal/violation"
)

// Misfits returns, in order, the paths of the values that the server could not decode:
// unknown fields, wrong types and wrong formats.
func (s *Schema) Misfits(value any) []fieldpath.Path {
	var paths []fieldpath.Path
	for _, v := range violation.List(s.compiled.Validate(value), value) {
		paths = append(paths, v.Path)
	}
	return paths
}

func blank() *jsonschema.Schema {
	return &jsonschema.Schema{
		Draft:         jsonschema.Draft7,
		MinProperties: -1, MaxProperties: -1, MinItems: -1, MaxItems: -1, MaxContains: -1, MinLength: -1, MaxLength: -1,
	}
}

// nothing fails under each unknown key, so that every one gets its own path.
var nothing = &jsonschema.Schema{Draft: jsonschema.Draft7, Always: new(false)}

// compile builds the validator directly. The library's compiler would first check our own
// schemas against the meta-schema, which takes longer than validating a release.
func (s *Schema) compile() {
	if format, known := formats[s.Format]; known {
		s.compiled.Extensions = map[string]jsonschema.ExtSchema{"format": format}
		return
	}
	if s.Type != "" {
		s.compiled.Types = []string{s.Type, "null"}
	}
	switch {
	case s.Items != nil:
		s.compiled.Items = s.Items.compiled
	case s.Entries != nil:
		s.compiled.AdditionalProperties = s.Entries.compiled
	case s.Type == "object":
		s.compiled.AdditionalProperties = nothing
		s.compiled.Properties = make(map[string]*jsonschema.Schema, len(s.Properties))
		for name, property := range s.Properties {
			s.compiled.Properties[name] = property.compiled
		}
	}
}

// A format decides on both the type and the spelling of a scalar.
type format struct {
	wanted  string
	integer func(int64) bool
	text    func(string) error
	decimal bool
}

var formats = map[string]*format{
	"int32":         {wanted: "a whole number", integer: fitsInt32},
	"int64":         {wanted: "a whole number", integer: anyInteger},
	"int-or-string": {wanted: "a whole number or a string", integer: fitsInt32, text: func(string) error { return nil }},
	"date-time":     {wanted: "a time such as 2026-01-31T12:00:00Z", text: timeIn(time.RFC3339)},
	"micro-time":    {wanted: "a time such as 2026-01-31T12:00:00.000000Z", text: timeIn(metav1.RFC3339Micro)},
	"byte": {wanted: "base64", text: func(text string) error {
		_, err := base64.StdEncoding.DecodeString(text)
		return err
	}},
	"quantity": {wanted: "a quantity such as 250m, 512Mi or 2G", integer: anyInteger, decimal: true, text: func(text string) error {
		_, err := resource.ParseQuantity(strings.Trim(text, " "))
		return err
	}},
}

func anyInteger(int64) bool { return true }

func fitsInt32(number int64) bool { return math.MinInt32 <= number && number <= math.MaxInt32 }

func timeIn(layout string) func(string) error {
	return func(text string) error {
		_, err := time.Parse(layout, text)
		return err
	}
}

// Validate implements jsonschema.ExtSchema.
func (f *format) Validate(context jsonschema.ValidationContext, value any) error {
	fits := value == nil
	switch value := value.(type) {
	case int64:
		fits = f.integer != nil && f.integer(value)
	case float64:
		fits = f.decimal
	case string:
		fits = f.text != nil && f.text(value) == nil
	}
	if fits {
		return nil
	}
	return context.Error("format", "expected %s", f.wanted)
}

// Wanted says in words what the schema takes.
func (s *Schema) Wanted() string {
	if format, known := formats[s.Format]; known {
		return format.wanted
	}
	return map[string]string{
		"object": "a map", "array": "a list", "string": "a string", "boolean": "true or false", "number": "a number",
	}[s.Type]
}

// TakesText reports whether the schema accepts at least some strings.
func (s *Schema) TakesText() bool {
	return s.Type == "string" || s.Format == "quantity" || s.Format == "int-or-string" || s.Format == "micro-time"
}
