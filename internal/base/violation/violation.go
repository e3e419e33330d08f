// Package violation turns the error trees of jsonschema into one entry per mistake.
package violation

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/spelling"
)

// A Violation is a value that breaks one keyword of a schema.
type Violation struct {
	// Path is the field itself, even if the field is missing or not allowed.
	Path    fieldpath.Path
	Keyword string
	Message string
}

// These keywords get a separate Violation for each field that is not allowed or is missing.
const (
	Surplus = "additionalProperties"
	Missing = "required"
)

// List returns the violations in an error from validating the document, sorted by path.
func List(err error, document any) []Violation {
	if err == nil {
		return nil
	}
	tree, isTree := errors.AsType[*jsonschema.ValidationError](err)
	if !isTree {
		return []Violation{{Message: err.Error()}}
	}
	list := flatten(tree, document)
	slices.SortFunc(list, func(a, b Violation) int {
		return cmp.Or(fieldpath.Compare(a.Path, b.Path), cmp.Compare(a.Message, b.Message))
	})
	return slices.CompactFunc(list, func(a, b Violation) bool { return slices.Equal(a.Path, b.Path) })
}

var quotedName = regexp.MustCompile(`'((?:[^'\\]|\\.)*)'`)

func flatten(tree *jsonschema.ValidationError, document any) []Violation {
	at, keyword := fieldpath.FromPointer(tree.InstanceLocation, document), path.Base(tree.KeywordLocation)
	var list []Violation
	switch {
	case len(tree.Causes) > 0 && (keyword == "anyOf" || keyword == "oneOf"):
		return nearestAlternative(tree, at, document)
	case len(tree.Causes) > 0:
		for _, cause := range tree.Causes {
			list = append(list, flatten(cause, document)...)
		}
	case keyword == Surplus || keyword == Missing:
		for _, name := range quotedName.FindAllStringSubmatch(tree.Message, -1) {
			message := map[string]string{Surplus: "it is not allowed", Missing: "it is required"}[keyword]
			list = append(list, Violation{at.Child(name[1]), keyword, message})
		}
	}
	if list == nil {
		return []Violation{{at, keyword, tree.Message}}
	}
	return list
}

// nearestAlternative explains a failed anyOf or oneOf. If exactly one alternative has the value's type, it returns
// the violations of that alternative.
func nearestAlternative(tree *jsonschema.ValidationError, at fieldpath.Path, document any) []Violation {
	var fitting [][]Violation
	var reasons []string
	for _, cause := range tree.Causes {
		list := flatten(cause, document)
		if list[0].Keyword != "type" || len(list[0].Path) > len(at) {
			fitting = append(fitting, list)
		}
		reasons = append(reasons, strings.TrimPrefix(list[0].Path[len(at):].String()+": "+list[0].Message, ": "))
	}
	if len(fitting) == 1 {
		return fitting[0]
	}
	return []Violation{{at, "anyOf", "it matches none of the alternatives (" + strings.Join(reasons, "; ") + ")"}}
}

// Suggest returns the key or the enum value that was probably meant, or "", as [spelling.Suggest] does.
func (v Violation) Suggest(schema *jsonschema.Schema, document any) (meant string, certain bool) {
	if v.Keyword == Surplus {
		return spelling.Suggest(v.Path.Field(), maps.Keys(schemaAt(schema, v.Path.Parent()).Properties))
	}
	var choices []string
	for _, choice := range schemaAt(schema, v.Path).Enum {
		choices = append(choices, fieldpath.As[string](choice))
	}
	if text := fieldpath.As[string](v.Path.At(document)); text != "" {
		return spelling.Suggest(text, slices.Values(choices))
	}
	return "", false
}

// schemaAt returns the schema of a path by following properties, items and $ref. If there is none, it returns an
// empty schema.
func schemaAt(schema *jsonschema.Schema, path fieldpath.Path) *jsonschema.Schema {
	switch {
	case schema == nil:
		return &jsonschema.Schema{}
	case schema.Ref != nil:
		return schemaAt(schema.Ref, path)
	case len(path) == 0:
		return schema
	case path[0].InList:
		items, _ := schema.Items.(*jsonschema.Schema)
		return schemaAt(cmp.Or(items, schema.Items2020), path[1:])
	}
	return schemaAt(schema.Properties[path[0].Key], path[1:])
}
