package validate

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/validate/internal/catalog"
)

// The paths in the server's errors follow its internal types, and are often imprecise: an index or a level is
// missing, or a whole map is blamed for one entry. This file finds the corresponding field of the manifest.

// A place is a field of the manifest. atKey is set if its key is at fault, and not its value.
type place struct {
	path  Path
	atKey bool
}

// locate returns the places in the manifest that a server's error is about.
func (m manifest) locate(err *field.Error, schema *catalog.Schema) []place {
	name := err.Field
	if schema != nil {
		name = m.rename(name)
	}
	path := m.resolve(name, schema)
	if strings.Contains(err.Detail, selectorMismatch) {
		return []place{{path: m.mismatchedLabel(path)}}
	}
	value := m.get(path)
	bad := fieldpath.String(badValue(err))
	offersChoices := err.Type == field.ErrorTypeNotSupported || strings.HasPrefix(err.Detail, "must be '")
	if offersChoices && bad == "" && fieldpath.As[string](value, "type") != "" {
		return []place{{path: path.Child("type")}} // the server blames the whole update strategy
	}
	text, isScalar := fieldpath.Text(value)
	named := m.entryNamedIn(err.Detail, path, schema)
	switch {
	case len(named) > len(path) || bad == "" && err.Type != field.ErrorTypeNotSupported || isScalar && text == bad:
		return []place{{path: named}}
	case bad == path.Field() && value != nil:
		return []place{{path, true}}
	}
	// Search outwards for the bad value. The value may be under the blamed field or next to it, or the server may
	// have copied it from another field.
	_, isCopy := badValue(err).(string)
	for around := path; ; around = around.Parent() {
		if places := m.search(bad, around, schema); len(places) > 0 {
			return places
		}
		if len(around) == 0 || !isCopy || err.Type != field.ErrorTypeInvalid || isScalar && len(around) < len(path) {
			return []place{{path: path}}
		}
	}
}

var nextName = regexp.MustCompile(`^(?:\[([^\]]*)\]|\.?([^.\[]*))`)

// resolve converts a server's path to a Path. It follows the object as far as it can, and then the schema.
func (m manifest) resolve(name string, schema *catalog.Schema) Path {
	var path Path
	for name = strings.TrimPrefix(name, "<nil>"); name != ""; {
		value := m.get(path)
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

// longestKey returns the longest key of the map fields that is a prefix of the path name, and the rest of name.
// Keys may contain dots.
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

// fieldNear finds a field by name, ignoring case, in this schema or one level down. It returns an empty path for a
// level that exists only in the server's internal type.
func fieldNear(word string, here *catalog.Schema, value any) Path {
	names := slices.Sorted(maps.Keys(here.Properties))
	if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, word) }); i >= 0 {
		return fieldpath.New(names[i])
	}
	for _, name := range names {
		isUsed := name == "metadata" || fieldpath.As[any](value, name) != nil
		if isUsed && here.Properties[name].Properties[word] != nil {
			return fieldpath.New(name, word)
		}
	}
	return nil
}

// search returns the places at or under path that have the text bad as their value or map key. bad is the text that
// the server rejected.
func (m manifest) search(bad string, path Path, schema *catalog.Schema) []place {
	value, present := path.Get(m.object)
	if !present {
		if len(path) == 2 && m.inStringData(path.Field()) {
			return []place{{fieldpath.New("stringData", path.Field()), bad == path.Field()}}
		}
		return nil
	}
	var places []place
	for inner, child := range fieldpath.Walk(value) {
		at := path.Join(inner)
		parent := schema.At(at.Parent())
		if text, isScalar := fieldpath.Text(child); isScalar && text == bad {
			places = append(places, place{path: at})
		} else if len(inner) > 0 && inner[len(inner)-1].Key == bad && (parent == nil || parent.Entries != nil) {
			places = append(places, place{at, true})
		}
	}
	// If several entries of the blamed map have the value, all are invalid. Deeper down, an equal value
	// may be a coincidence.
	if len(places) > 1 && slices.ContainsFunc(places, func(p place) bool { return len(p.path) > len(path)+1 }) {
		return places[:1]
	}
	return places
}

// entryNamedIn narrows a path such as resources.requests to the entry that the error's text names, as in "cpu limit
// of 1".
func (m manifest) entryNamedIn(detail string, path Path, schema *catalog.Schema) Path {
	if here := schema.At(path); here == nil || here.Entries == nil || here.Entries.Format != "quantity" {
		return path
	}
	for step := range fieldpath.Children(m.get(path)) {
		if slices.Contains(strings.Fields(detail), step.Key) {
			return path.Child(step.Key)
		}
	}
	return path
}

const selectorMismatch = "`selector` does not match template `labels`"

// mismatchedLabel returns the pod label that differs from the selector, or else the entry
// of the selector that the pods lack.
func (m manifest) mismatchedLabel(labels Path) Path {
	selector := fieldpath.New("spec", "selector", "matchLabels")
	if m.api.Kind == "ReplicationController" {
		selector = selector.Parent()
	}
	for step, value := range fieldpath.Children(m.get(selector)) {
		label, present := labels.Child(step.Key).Get(m.object)
		if !present {
			return selector.Child(step.Key)
		} else if fieldpath.String(label) != fieldpath.As[string](value) {
			return labels.Child(step.Key)
		}
	}
	return labels
}

// renamed maps, by kind, the paths of the server's internal types to those of the manifest. It lists only the
// differences that [manifest.resolve] cannot work out.
var renamed = map[string]*strings.Replacer{
	"CustomResourceDefinition": strings.NewReplacer(
		"spec.validation", "spec.versions[0].schema",
		"spec.subresources", "spec.versions[0].subresources",
		"spec.additionalPrinterColumns", "spec.versions[0].additionalPrinterColumns",
		"spec.selectableFields", "spec.versions[0].selectableFields",
		"spec.versions", "spec.versions",
		"spec.version", "spec.versions[0].name",
		"status.storedVersions", "spec.versions",
		"spec.conversion.webhookClientConfig", "spec.conversion.webhook.clientConfig",
		"spec.conversion.conversionReviewVersions", "spec.conversion.webhook.conversionReviewVersions"),
	"Node": strings.NewReplacer("metadata.taints", "spec.taints"),
}

var volumeIndex = regexp.MustCompile(`^spec\.template\.spec\.volumes\[(\d+)\]`)

// rename converts the path in a server's error to the manifest's, where the server has moved or renamed the field
// before validating it.
func (m manifest) rename(name string) string {
	claims := fieldpath.As[[]any](m.object, "spec", "volumeClaimTemplates")
	switch volume := volumeIndex.FindStringSubmatch(name); {
	case renamed[m.api.Kind] != nil:
		return renamed[m.api.Kind].Replace(name)
	case m.api.Version == "events.k8s.io/v1":
		return strings.Replace(name, "involvedObject", "regarding", 1)
	case name == "spec.clusterIPs[0]" && fieldpath.As[any](m.object, "spec", "clusterIPs") == nil:
		return "spec.clusterIP"
	case volume != nil && len(claims) > 0:
		// The server puts a StatefulSet's volumeClaimTemplates first among the pod's volumes, and drops any volumes
		// with the same names.
		var names []string
		for _, claim := range claims {
			names = append(names, fieldpath.As[string](claim, "metadata", "name"))
		}
		place, _ := strconv.Atoi(volume[1])
		place -= len(claims)
		for i, written := range fieldpath.As[[]any](m.object, "spec", "template", "spec", "volumes") {
			if !slices.Contains(names, fieldpath.As[string](written, "name")) {
				if place--; place == -1 {
					return fmt.Sprintf("spec.template.spec.volumes[%d]%s", i, name[len(volume[0]):])
				}
			}
		}
		return "spec.volumeClaimTemplates.metadata.name"
	}
	return name
}
