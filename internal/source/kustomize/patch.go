package kustomize

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"testing/fstest"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

// Patch applies the patches and images of a kustomization to objects, as Flux's post-renderer does. Unchanged
// objects are returned as they are.
func Patch(objects []placed.Value, kustomization placed.Value) ([]placed.Value, *renderer.Failure) {
	inputs, names := fstest.MapFS{}, []any{}
	for i, object := range objects {
		text, _ := json.Marshal(object.Data) // decoded data always encodes
		name := strconv.Itoa(i) + ".json"
		inputs[name] = &fstest.MapFile{Data: text}
		names = append(names, name)
	}
	kustomization = kustomization.With("resources", kustomization.StandsFor(names))
	b := prepare(&deploy.Target{}, Request{
		Repository: &deploy.Repository{Location: deploy.Location{Top: "."}, Files: inputs},
		Folder:     ".",
		Edit:       func(placed.Value) placed.Value { return kustomization },
	})
	if b.refused {
		return nil, b.target.Failures[0]
	}
	built, err := b.run()
	if excess, is := errors.AsType[*aliasError](err); is {
		return nil, excess.failure()
	} else if err != nil {
		return nil, deploy.Failure(rule.InvalidBuild, b.culprit(), "the post-renderer fails: "+reason(err), "")
	}
	var patched []placed.Value
	for _, r := range built {
		from := slices.Index(names, any(r.origin.file))
		if r.origin.file == "" {
			from = slices.IndexFunc(objects, func(o placed.Value) bool {
				return o.Text("kind") == r.id.Kind && o.Text("metadata", "name") == r.id.Name
			})
		}
		if !r.Exists() {
			return nil, deploy.Failure(rule.InvalidBuild, kustomization,
				fmt.Sprintf("the post-renderer makes %s %s invalid", r.id.Kind, r.id.Name), "")
		}
		base := kustomization.StandsFor(nil)
		if from >= 0 {
			base = objects[from]
		}
		patched = append(patched, patchedFrom(base, r.Data, kustomization))
	}
	return patched, nil
}

func patchedFrom(base placed.Value, data any, kustomization placed.Value) placed.Value {
	if reflect.DeepEqual(base.Data, data) {
		return base
	}
	return placed.New(data, base.File, func(field fieldpath.Path) placed.Spot {
		changes := changesOf(kustomization, subject{base, base.Becomes(data)}, func(entry placed.Value) []placed.Value {
			return placed.Read(entry.Content())
		})
		return blame(append([]writer{wholeWriter(base)}, changes...), data, field)
	})
}
