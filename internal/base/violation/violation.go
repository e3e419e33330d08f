// Package violation turns the error trees of jsonschema into one entry per mistake.
package violation

import (
	"cmp"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"helm-validate/internal/base/fieldpath"
)

// A Violation is a value that breaks one keyword of a schema.
type Violation struct {
	// Path names the field itself, also when it is surplus or missing.
	Path    fieldpath.Path
	Keyword string
	Message string
}

// Keywords whose violations are reported field by field.
const (
	Surplus = "additionalProperties"
	Missing = "required"
)

// List returns the violations in the error that validating the document gave, in order.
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

// nearestAlternative follows the one alternative that fits the value's type, if there is one.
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
	return []Violation{{at, "anyOf", "it fits none of the alternatives (" + strings.Join(reasons, "; ") + ")"}}
}
