package catalog

import (
	"encoding/base64"
	"math"
	"strings"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A format defines which scalars a field accepts, by type and by syntax.
type format struct {
	wanted  string             // describes the accepted values in an error message
	integer func(int64) bool   // nil if integers are not accepted
	text    func(string) error // nil if strings are not accepted
	decimal bool               // whether floats are accepted
}

var formats = map[string]*format{
	"int32":         {wanted: "a whole number", integer: fitsInt32},
	"int64":         {wanted: "a whole number", integer: anyInteger},
	"int-or-string": {wanted: "a whole number or a string", integer: fitsInt32, text: anyText},
	"date-time":     {wanted: "a time such as 2026-01-31T12:00:00Z", text: timeIn(time.RFC3339)},
	"micro-time":    {wanted: "a time such as 2026-01-31T12:00:00.000000Z", text: timeIn(metav1.RFC3339Micro)},
	"byte": {wanted: "base64", text: func(text string) error {
		_, err := base64.StdEncoding.DecodeString(text)
		return err
	}},
	"quantity": {wanted: "a quantity such as 250m, 512Mi or 2G", integer: anyInteger, decimal: true,
		text: func(text string) error {
			_, err := resource.ParseQuantity(strings.Trim(text, " "))
			return err
		}},
}

func anyInteger(int64) bool { return true }

func anyText(string) error { return nil }

func fitsInt32(number int64) bool { return math.MinInt32 <= number && number <= math.MaxInt32 }

func timeIn(layout string) func(string) error {
	return func(text string) error {
		_, err := time.Parse(layout, text)
		return err
	}
}

func (f *format) fits(value any) bool {
	switch value := value.(type) {
	case int64:
		return f.integer != nil && f.integer(value)
	case float64:
		return f.decimal
	case string:
		return f.text != nil && f.text(value) == nil
	}
	return value == nil
}

// Validate implements jsonschema.ExtSchema.
func (f *format) Validate(context jsonschema.ValidationContext, value any) error {
	if f.fits(value) {
		return nil
	}
	return context.Error("format", "expected %s", f.wanted)
}

// Description describes the values that the schema accepts, for a message.
func (s *Schema) Description() string {
	if s.format != nil {
		return s.format.wanted
	}
	return map[string]string{
		"object": "a map", "array": "a list", "string": "a string", "boolean": "true or false", "number": "a number",
	}[s.Type]
}

// TakesText reports whether the schema accepts at least some strings.
func (s *Schema) TakesText() bool {
	return s.Type == "string" || s.Format == "quantity" || s.Format == "int-or-string" || s.Format == "micro-time"
}
