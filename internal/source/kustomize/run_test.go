package kustomize

import (
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

func TestDecodeAgreesWithKustomize(t *testing.T) {
	scalars := []string{
		"text", `"1"`, "1", "-1", "+1", "010", "0x10", "1_000", "1.0", "1e3", "99999999999999999999", ".inf", "true",
		"True", "yes", "null", "~", "", "2020-01-02", "!!str 1", `!!int "1"`, "!!binary aGk=", "[]", "{}", "[a, 1]",
		"{1: a}", "{true: a}", "{<<: {a: b}}", "|\n  a\n  b\n", ">\n  a\n  b\n",
	}
	for _, scalar := range scalars {
		object := yaml.MustParse("key: " + scalar)
		var want map[string]any
		if text, err := object.MarshalJSON(); err == nil {
			if err := json.Unmarshal(text, &want); err != nil {
				t.Fatal(err)
			}
		}
		if got := decode(object); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %#v, want %#v", scalar, got, want)
		}
	}
}

func TestMarkOnlyAddsTheOrigin(t *testing.T) {
	const file = "a folder/it's.yaml"
	for text, want := range map[string]string{
		"kind: A\n---\n# comment\ndata: |\n  kind: B\nkind: A\n": file,
		"--- # comment\r\nkind: A\r\n":                           file,
		`{"kind": "A"}`:                                          file,
		"{\nkind: A,\ndata: b}":                                  "",
		"  kind: A\n  data: b\n":                                 "",
		"data: \"a\nkind: B\"\nkind: A\n":                        "",
	} {
		plain, errPlain := kio.FromBytes([]byte(text))
		marked, errMarked := kio.FromBytes(markDocuments(file, text))
		if errPlain != nil || errMarked != nil || len(plain) != len(marked) {
			t.Fatalf("%q: %d documents (%v) became %d (%v)", text, len(plain), errPlain, len(marked), errMarked)
		}
		for i := range marked {
			data := decode(marked[i])
			if got := takeOrigin(data).file; got != want || !reflect.DeepEqual(data, decode(plain[i])) {
				t.Errorf("%q: got %v from %q, want it unchanged from %q", text, data, got, want)
			}
		}
	}
}
