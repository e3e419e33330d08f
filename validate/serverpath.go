package validate

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/validate/internal/catalog"
)

// The server names fields after its internal types, and often loosely: an index or a
// level is left out, or a whole map is blamed for one entry. This file finds the field
// that was written.

type place struct {
	path  Path
	atKey bool
}

func (s manifest) locate(err *field.Error, schema *catalog.Schema) []place {
	name := err.Field
	if schema != nil {
		name = s.rename(name)
	}
	path := s.resolve(name, schema)
	if strings.Contains(err.Detail, selectorMismatch) {
		return []place{{path: s.mismatchedLabel(path)}}
	}
	value, _ := path.Get(s.object)
	bad, _ := fieldpath.Text(badValue(err))
	offersChoices := err.Type == field.ErrorTypeNotSupported || strings.HasPrefix(err.Detail, "must be '")
	if offersChoices && bad == "" && fieldpath.As[string](value, "type") != "" {
		return []place{{path: path.Child("type")}} // an update strategy is blamed as a whole
	}
	text, isScalar := fieldpath.Text(value)
	named := s.entryNamedIn(err.Detail, path, schema)
	switch {
	case len(named) > len(path) || bad == "" && err.Type != field.ErrorTypeNotSupported || isScalar && text == bad:
		return []place{{path: named}}
	case bad == path.Field() && value != nil:
		return []place{{path, true}}
	}
	// The value is under the field, or beside it, or the server copied it there from afar.
	_, isCopy := badValue(err).(string)
	for around := path; ; around = around.Parent() {
		if places := s.search(bad, around, schema); len(places) > 0 {
			return places
		} else if len(around) == 0 || !isCopy || err.Type != field.ErrorTypeInvalid || isScalar && len(around) < len(path) {
			return []place{{path: path}}
		}
	}
}

var nextName = regexp.MustCompile(`^(?:\[([^\]]*)\]|\.?([^.\[]*))`)

// resolve follows the server's path through the object and, where that ends, the schema.
func (s manifest) resolve(name string, schema *catalog.Schema) Path {
	var path Path
	for name = strings.TrimPrefix(name, "<nil>"); name != ""; {
		value, _ := path.Get(s.object)
		here := schema.At(path)
		if key, rest := longestKey(name, fieldpath.As[map[string]any](value)); key != "" {
			path, name = path.Child(key), rest
			continue
		}
		parts := nextName.FindStringSubmatch(name)
		word, rest := parts[1]+parts[2], name[max(len(parts[0]), 1):]
		index, err := strconv.Atoi(parts[1])
		items, isList := value.([]any)
		switch {
		case word == "":
		case err == nil && index >= 0 && (isList || here != nil && here.Items != nil):
			path = path.Item(index)
		case isList && len(items) == 1:
			path, rest = path.Item(0), name
		case isList:
			return path
		case schema == nil || here != nil && (here.Entries != nil || here.Type == "" && here.Format == ""):
			path = path.Child(word)
		case here != nil:
			path = path.Join(fieldNear(word, here, value))
		}
		name = rest
	}
	return path
}

// longestKey matches the start of a path against real keys, which may hold dots.
func longestKey(name string, fields map[string]any) (key, rest string) {
	if inner, bracketed := strings.CutPrefix(name, "["); bracketed {
		for end := strings.LastIndex(inner, "]"); end > 0; end = strings.LastIndex(inner[:end], "]") {
			if _, found := fields[inner[:end]]; found {
				return inner[:end], inner[end+1:]
			}
		}
		return "", ""
	}
	name = strings.TrimPrefix(name, ".")
	for end := len(name); end > 0; end = strings.LastIndexAny(name[:end], ".[") {
		if _, found := fields[name[:end]]; found {
			return name[:end], name[end:]
		}
	}
	return "", ""
}

// fieldNear finds a field whatever its case, here or one level down. It returns no steps
// for a level that only the internal type has.
func fieldNear(word string, here *catalog.Schema, value any) Path {
	names := slices.Sorted(maps.Keys(here.Properties))
	for _, name := range names {
		if strings.EqualFold(name, word) {
			return fieldpath.New(name)
		}
	}
	for _, name := range names {
		if here.Properties[name].Properties[word] != nil && (name == "metadata" || fieldpath.As[any](value, name) != nil) {
			return fieldpath.New(name, word)
		}
	}
	return nil
}

// search looks for the bad value under a field.
func (s manifest) search(bad string, path Path, schema *catalog.Schema) []place {
	value, present := path.Get(s.object)
	if !present {
		if s.api.Kind == "Secret" && len(path) == 2 && fieldpath.As[any](s.object, "stringData", path.Field()) != nil {
			return []place{{fieldpath.New("stringData", path.Field()), bad == path.Field()}}
		}
		return nil
	}
	var places []place
	for inner, child := range fieldpath.Walk(value) {
		at := path.Join(inner)
		if text, isScalar := fieldpath.Text(child); isScalar && text == bad {
			places = append(places, place{path: at})
		} else if parent := schema.At(at.Parent()); len(inner) > 0 && inner[len(inner)-1].Key == bad && (parent == nil || parent.Entries != nil) {
			places = append(places, place{at, true})
		}
	}
	// Entries of one map are judged alike. Deeper down, equal text may be chance.
	if len(places) > 1 && slices.ContainsFunc(places, func(p place) bool { return len(p.path) > len(path)+1 }) {
		return places[:1]
	}
	return places
}

// entryNamedIn narrows "resources.requests" to the one that "cpu limit of 1" speaks of.
func (s manifest) entryNamedIn(detail string, path Path, schema *catalog.Schema) Path {
	if here := schema.At(path); here == nil || here.Entries == nil || here.Entries.Format != "quantity" {
		return path
	}
	value, _ := path.Get(s.object)
	for step := range fieldpath.Children(value) {
		if slices.Contains(strings.Fields(detail), step.Key) {
			return path.Child(step.Key)
		}
	}
	return path
}

const selectorMismatch = "`selector` does not match template `labels`"

// mismatchedLabel returns the pod label that differs from the selector, or else the entry
// of the selector that the pods lack.
func (s manifest) mismatchedLabel(labels Path) Path {
	selector := fieldpath.New("spec", "selector", "matchLabels")
	if s.api.Kind == "ReplicationController" {
		selector = selector.Parent()
	}
	wanted, _ := selector.Get(s.object)
	for step, value := range fieldpath.Children(wanted) {
		label, present := labels.Child(step.Key).Get(s.object)
		if !present {
			return selector.Child(step.Key)
		} else if text, _ := fieldpath.Text(label); text != fieldpath.As[string](value) {
			return labels.Child(step.Key)
		}
	}
	return labels
}
