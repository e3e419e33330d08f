package validate

import (
	"slices"
	"strings"
	"testing"

	"helm-validate/internal/base/fieldpath"
)

// FuzzFieldPath resolves arbitrary text as the path of a server's error.
func FuzzFieldPath(f *testing.F) {
	f.Add("spec.template.labels[a.b]")
	f.Add("spec.template.spec.containers.name[-1]..[")
	f.Add("spec.template.spec.volumes[1].name")
	s := newManifest(map[string]any{"apiVersion": "apps/v1", "kind": "StatefulSet", "spec": map[string]any{
		"volumeClaimTemplates": []any{nil},
		"template": map[string]any{
			"metadata": map[string]any{"labels": map[string]any{"a.b": "c", "": "", "]": nil}},
			"spec":     map[string]any{"containers": []any{map[string]any{"name": "a"}}},
		},
	}})
	schema := s.api.Schema(0)
	f.Fuzz(func(t *testing.T, name string) {
		s.resolve(name, nil)
		if path := s.resolve(s.rename(name), schema); schema.At(path) == nil {
			t.Errorf("%q resolves to %s, which the kind does not have", name, path)
		}
	})
}

func TestEveryWrittenPathResolvesToItself(t *testing.T) {
	for _, object := range validObjects(t) {
		s := newManifest(object)
		for path := range fieldpath.Walk(object) {
			// The server writes map keys with no quotes.
			if got := s.resolve(strings.ReplaceAll(path.String(), `"`, ""), s.api.Schema(0)); !slices.Equal(got, path) {
				t.Errorf("%s: %s resolves to %s", s, path, got)
			}
		}
	}
}
