package apiserver

import (
	"maps"
	"reflect"
	"slices"
	"testing"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"sigs.k8s.io/randfill"

	"helm-validate/validate/internal/catalog"
)

// TestFillAgreesWithTheServersDecoder decodes objects of every kind, with random values in their fields.
func TestFillAgreesWithTheServersDecoder(t *testing.T) {
	types := map[string]reflect.Type{}
	for gvk, structure := range legacyscheme.Scheme.AllKnownTypes() {
		api := catalog.API{Version: gvk.GroupVersion().String(), Kind: gvk.Kind}
		if api.Schema(catalog.Oldest) != nil || api.Schema(catalog.Newest) != nil {
			types[gvk.String()] = structure
		}
	}
	if len(types) < 50 {
		t.Fatalf("only %d kinds were found", len(types))
	}
	filler := randomValues()
	for _, kind := range slices.Sorted(maps.Keys(types)) {
		for range 5 {
			random, want, got := reflect.New(types[kind]), reflect.New(types[kind]), reflect.New(types[kind])
			filler.Fill(random.Interface())
			text, err := json.Marshal(random.Interface())
			if err != nil {
				t.Fatalf("%s: %v", kind, err)
			}
			var object map[string]any
			if err := json.Unmarshal(text, &object); err != nil {
				t.Fatalf("%s: %v", kind, err)
			}
			text, _ = json.Marshal(object) // sorts the keys, as fill does for fields that hold raw JSON
			if err := json.Unmarshal(text, want.Interface()); err != nil {
				t.Fatalf("%s: %v", kind, err)
			}
			if err := fill(got.Elem(), object); err != nil || !reflect.DeepEqual(got.Interface(), want.Interface()) {
				t.Errorf("%s: fill decodes %.2000s differently (%v)", kind, text, err)
			}
		}
	}
}

// randomValues returns a Filler that also produces valid values for the types with a syntax of their own.
func randomValues() *randfill.Filler {
	raw := []byte(`{"a":[1,"b"]}`)
	return randfill.NewWithSeed(1).NilChance(0.2).NumElements(1, 2).MaxDepth(14).Funcs(
		func(q *resource.Quantity, c randfill.Continue) {
			*q = *resource.NewMilliQuantity(c.Int63n(1e6), resource.DecimalSI)
		},
		func(e *runtime.RawExtension, _ randfill.Continue) { e.Raw = raw },
		func(f *metav1.FieldsV1, _ randfill.Continue) { _ = f.UnmarshalJSON(raw) },
		func(j *apiextensions.JSON, _ randfill.Continue) { j.Raw = raw },
	)
}
