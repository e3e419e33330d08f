package flux

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// rewritten returns the top kustomization.yaml as Flux passes it to kustomize. Flux decodes it leniently and writes
// it anew, which drops unknown fields and turns numbers into strings. A field that is a typo is reported, because
// what it says is lost without a word.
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
		key := path.Field()
		isKnown := slices.ContainsFunc(kustomizationFields(), func(name string) bool { return strings.EqualFold(name, key) })
		if meant := spelling.Nearest(key, slices.Values(kustomizationFields())); meant != "" && !isKnown {
			t.Fail(rule.InvalidBuild, keyOf(own.At(path)),
				"Flux drops the unknown field "+key+" from this kustomization without a word", "did you mean "+meant+"?")
		}
	}
	return own.Becomes(data)
}

// kustomizationFields returns the names of the fields of a kustomization, at any depth.
var kustomizationFields = sync.OnceValue(func() []string {
	names := map[string]bool{}
	var visit func(reflect.Type)
	visit = func(t reflect.Type) {
		switch t.Kind() {
		case reflect.Pointer, reflect.Slice:
			visit(t.Elem())
		case reflect.Struct:
			for field := range t.Fields() {
				if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
					names[name] = true
				}
				visit(field.Type)
			}
		}
	}
	visit(reflect.TypeFor[types.Kustomization]())
	return slices.Sorted(maps.Keys(names))
})
