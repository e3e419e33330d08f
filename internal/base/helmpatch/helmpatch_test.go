package helmpatch

import (
	"testing"

	"k8s.io/apimachinery/pkg/types"
)

func TestClientSide(t *testing.T) {
	strategic := func(body string) Patch { return Patch{types.StrategicMergePatchType, []byte(body)} }
	merge := func(body string) Patch { return Patch{types.MergePatchType, []byte(body)} }
	for _, c := range []struct {
		name, apiVersion, kind string
		next, live             any
		threeWay               bool
		want                   Patch
	}{
		{"unchanged", "v1", "ConfigMap", "old", "old", false, strategic(`{}`)},
		{"drift is undone", "v1", "ConfigMap", "old", "drifted", false, strategic(`{"data":{"a":"old"}}`)},
		{"CRD", "apiextensions.k8s.io/v1", "CustomResourceDefinition", "old", "old", false, strategic(`{}`)},
		{"a wrong type is patched as custom", "v1", "ConfigMap", int64(1), "old", false, merge(`{"data":{"a":1}}`)},
		{"custom drift stays", "shop.example/v1", "Basket", "old", "drifted", false, merge(`{}`)},
		{"custom drift, three-way", "shop.example/v1", "Basket", "old", "drifted", true, merge(`{"data":{"a":"old"}}`)},
	} {
		t.Run(c.name, func(t *testing.T) {
			with := func(value any) map[string]any {
				return map[string]any{"apiVersion": c.apiVersion, "kind": c.kind, "data": map[string]any{"a": value}}
			}
			got, err := ClientSide(with("old"), with(c.next), with(c.live), c.threeWay)
			if err != nil || got.Type != c.want.Type || string(got.Body) != string(c.want.Body) ||
				got.Empty() != (string(c.want.Body) == "{}") {
				t.Errorf("got %s %s, %v", got.Type, got.Body, err)
			}
		})
	}
}
