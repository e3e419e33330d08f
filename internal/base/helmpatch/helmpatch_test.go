package helmpatch

import (
	"testing"

	"k8s.io/apimachinery/pkg/types"
)

func TestClientSide(t *testing.T) {
	for _, c := range []struct {
		name, apiVersion, kind string
		next, live             any
		threeWay               bool
		want                   Patch
	}{
		{"unchanged", "v1", "ConfigMap", "old", "old", false, Patch{types.StrategicMergePatchType, []byte(`{}`)}},
		{"drift is undone", "v1", "ConfigMap", "old", "drifted", false, Patch{types.StrategicMergePatchType, []byte(`{"data":{"a":"old"}}`)}},
		{"a CRD is built in", "apiextensions.k8s.io/v1", "CustomResourceDefinition", "old", "old", false, Patch{types.StrategicMergePatchType, []byte(`{}`)}},
		{"a misfit is taken for custom", "v1", "ConfigMap", int64(1), "old", false, Patch{types.MergePatchType, []byte(`{"data":{"a":1}}`)}},
		{"custom drift stays", "shop.example/v1", "Basket", "old", "drifted", false, Patch{types.MergePatchType, []byte(`{}`)}},
		{"custom drift, three-way", "shop.example/v1", "Basket", "old", "drifted", true, Patch{types.MergePatchType, []byte(`{"data":{"a":"old"}}`)}},
	} {
		t.Run(c.name, func(t *testing.T) {
			with := func(value any) map[string]any {
				return map[string]any{"apiVersion": c.apiVersion, "kind": c.kind, "data": map[string]any{"a": value}}
			}
			got, err := ClientSide(with("old"), with(c.next), with(c.live), c.threeWay)
			if err != nil || got.Type != c.want.Type || string(got.Body) != string(c.want.Body) || got.Empty() != (string(c.want.Body) == "{}") {
				t.Errorf("got %s %s, %v", got.Type, got.Body, err)
			}
		})
	}
}
