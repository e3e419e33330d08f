package validate

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"

	"helm-validate/internal/base/crdspec"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/validate/internal/catalog"
)

// randomValue returns a value that mostly fits the schema, with an occasional invalid part.
func randomValue(dice *rand.Rand, schema map[string]any) any {
	if dice.IntN(40) == 0 {
		return []any{nil, true, int64(-1), 0.5, "", []any{"a"}, map[string]any{"stray": "a"}}[dice.IntN(7)]
	}
	if choices := fieldpath.As[[]any](schema, "enum"); choices != nil {
		return choices[dice.IntN(len(choices))]
	}
	switch schema["type"] {
	case "boolean":
		return true
	case "integer", "number":
		return int64(1 + dice.IntN(3))
	case "array":
		return []any{randomValue(dice, fieldpath.As[map[string]any](schema, "items"))}
	case "object":
		object, properties := map[string]any{}, fieldpath.As[map[string]any](schema, "properties")
		for _, name := range slices.Sorted(maps.Keys(properties)) {
			if slices.Contains(fieldpath.As[[]any](schema, "required"), any(name)) || dice.IntN(len(properties)+1) < 2 {
				object[name] = randomValue(dice, fieldpath.As[map[string]any](properties, name))
			}
		}
		if entries := fieldpath.As[map[string]any](schema, "additionalProperties"); entries != nil {
			object["a"] = randomValue(dice, entries)
		}
		return object
	}
	return []string{"a", "5m", "example.com"}[dice.IntN(3)]
}

// A schema must give the same problems whether it comes from a CRD, a schema location or the catalog.
func TestSyntheticCRDsAgreeWithTheRealOne(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	for _, kind := range []groupKind{
		{"monitoring.coreos.com", "ServiceMonitor"}, {"gateway.networking.k8s.io", "HTTPRoute"},
		{"cert-manager.io", "Certificate"}, {"networking.istio.io", "VirtualService"}, {"keda.sh", "ScaledObject"},
	} {
		entry := catalog.CustomVersions(kind.group, kind.kind, nil)[0]
		schema, folder := entry.OpenAPI(), t.TempDir()
		text, _ := json.Marshal(schema)
		if err := os.WriteFile(filepath.Join(folder, "schema.json"), text, 0o644); err != nil {
			t.Fatal(err)
		}
		plain, _ := New(Options{})
		byCatalog, _ := New(Options{Catalog: CatalogError})
		byLocation, _ := New(Options{SchemaLocations: []string{filepath.Join(folder, "schema.json")}})
		spec := crdspec.Spec{Group: entry.Group(), Kind: entry.Kind, ClusterScoped: entry.Scope == "Cluster"}
		byCRD := plain.WithCRDs(spec.Build(path.Base(entry.Version), schema, entry.Subresources()))
		refused := 0
		const objects = 100
		for range objects {
			object := map[string]any{
				"apiVersion": entry.Version, "kind": entry.Kind, "metadata": map[string]any{"name": "a"},
				"spec": randomValue(dice, fieldpath.As[map[string]any](schema, "properties", "spec")),
			}
			want := refusalsOf(t, byCRD, object)
			refused += min(len(want), 1)
			for name, v := range map[string]*Validator{"the catalog": byCatalog, "a location": byLocation} {
				if got := refusalsOf(t, v, object); !slices.Equal(got, want) {
					t.Errorf("%v:\n%s gives %q, and the CRD %q", object, name, got, want)
				}
			}
		}
		if refused == 0 || refused == objects {
			t.Errorf("%s: %d of %d objects are refused, which compares little", kind.kind, refused, objects)
		}
	}
}

func refusalsOf(t *testing.T, v *Validator, object map[string]any) (found []string) {
	problems, err := v.Check(object)
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range problems {
		if !p.Warning {
			found = append(found, p.Rule+" "+p.Path.String())
		}
	}
	return found
}
