package flux

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// rewritten returns the top kustomization.yaml as Flux passes it to kustomize. Flux decodes it leniently and writes it
// anew, which drops unknown fields and turns numbers into strings. A misspelt field is reported, because Flux silently
// drops it.
func rewritten(t *deploy.Target, own placed.Value) placed.Value {
	var decoded types.Kustomization
	written, _ := yaml.Marshal(own.Data) // decoded data always encodes
	if yaml.Unmarshal(written, &decoded) != nil {
		return own // kustomize refuses it too, and the build says where
	}
	var data map[string]any
	if encoded, err := json.Marshal(decoded); err != nil || json.Unmarshal(encoded, &data) != nil {
		return own
	}
	var dropped []fieldpath.Path
	for path := range fieldpath.Walk(own.Data) {
		_, isKept := path.Get(data)
		if _, hasParent := path.Parent().Get(data); !isKept && hasParent {
			dropped = append(dropped, slices.Clone(path))
		}
	}
	slices.SortFunc(dropped, fieldpath.Compare)
	for _, path := range dropped {
		key, known := path.Field(), fieldsAt(path.Parent())
		isKnown := slices.ContainsFunc(known, func(name string) bool { return strings.EqualFold(name, key) })
		if hint := deploy.Suggest(key, known); hint != "" && !isKnown {
			t.Fail(rule.InvalidBuild, keyOf(own.At(path)),
				"Flux silently drops the unknown field "+key+" from this kustomization", hint)
		}
	}
	return own.Becomes(data)
}

// fieldsAt returns the names of the fields that a kustomization may have at a path.
func fieldsAt(path fieldpath.Path) []string {
	fields := fieldsOf(reflect.TypeFor[types.Kustomization]())
	for _, step := range path {
		if !step.InList {
			fields = fieldsOf(fields[step.Key])
		}
	}
	return slices.Sorted(maps.Keys(fields))
}

// fieldsOf returns the types of the fields of a struct, or of a list of structs, by their names in JSON.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	for t != nil && (t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice) {
		t = t.Elem()
	}
	if t == nil || t.Kind() != reflect.Struct {
		return nil
	}
	fields := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			fields[name] = field.Type
		}
	}
	return fields
}
