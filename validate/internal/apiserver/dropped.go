package apiserver

import (
	"context"
	"reflect"
	"slices"
	"sort"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/once"
)

// prepareForCreate runs the kind's PrepareForCreate, which modifies a decoded object before it is validated. It
// returns the fields of the spec that the manifest has and that this step dropped.
func (k *Kind) prepareForCreate(ctx context.Context, decoded runtime.Object, manifest map[string]any) []fieldpath.Path {
	if specOf(decoded) == nil {
		k.strategy.PrepareForCreate(ctx, decoded)
		return nil
	}
	original := decoded.DeepCopyObject()
	k.strategy.PrepareForCreate(ctx, decoded)
	if reflect.DeepEqual(specOf(original), specOf(decoded)) {
		return nil
	}
	before, _ := k.encode(original)
	after, _ := k.encode(decoded)
	var dropped []fieldpath.Path
	for path, written := range fieldpath.Walk(map[string]any{"spec": manifest["spec"]}) {
		_, wasThere := path.Get(before)
		_, isThere := path.Get(after)
		if written != nil && wasThere && !isThere && !slices.ContainsFunc(dropped, path.Within) {
			dropped = append(dropped, path)
		}
	}
	return dropped
}

// specOf returns a pointer to the spec of a built-in object, or nil if it has none.
func specOf(object runtime.Object) any {
	if spec := reflect.ValueOf(object).Elem().FieldByName("Spec"); spec.IsValid() {
		return spec.Addr().Interface()
	}
	return nil
}

type gatedField struct {
	server Server
	kind   schema.GroupVersionKind
	field  string
}

// gatesOfFields caches the results of GateOf, because GateOf changes the global feature gates, and all other requests
// must wait while it does.
var gatesOfFields once.PerKey[gatedField, string]

// GateOf returns the name of the disabled feature gate that makes the server drop a field of an object, or "" if the
// field is dropped for another reason. Kubernetes has no table from fields to gates, so GateOf enables more and more
// gates until the field is kept.
func (k *Kind) GateOf(server Server, object map[string]any, path fieldpath.Path) string {
	key := gatedField{server, k.gvk, path.InFirstItems().String()}
	return gatesOfFields.Get(key, func() string {
		names := gatesByDependency()
		last := sort.Search(len(names), func(last int) bool {
			gates := server.Gates()
			for _, name := range names[:last+1] {
				gates[name] = true
			}
			_, stays := path.Get(k.Prepare(NewServer(server.Minor, gates), nil, object))
			return stays
		})
		if last == len(names) {
			return ""
		}
		return names[last]
	})
}
