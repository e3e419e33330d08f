package main

import (
	"encoding/json"
	"reflect"
	"testing"
)

func TestKeptKeywords(t *testing.T) {
	for name, test := range map[string]struct{ full, kept string }{
		"descriptions and CEL rules are dropped": {
			`{"type":"string","description":"d","pattern":"^a$","minLength":0,` +
				`"x-kubernetes-validations":[{"rule":"true"}]}`,
			`{"type":"string","pattern":"^a$","minLength":0}`,
		},
		"a field named like a keyword is kept": {
			`{"properties":{"description":{"type":"string","description":"d"}}}`,
			`{"properties":{"description":{"type":"string"}}}`,
		},
		"a nullable field is not required": {
			`{"required":["a","b","c"],"properties":{"a":{"nullable":true},"b":{}}}`,
			`{"required":["b","c"],"properties":{"a":{"nullable":true},"b":{}}}`,
		},
		"a nullable field of a list item is not required": {
			`{"properties":{"list":{"items":{"required":["a"],"properties":{"a":{"nullable":true}}}}}}`,
			`{"properties":{"list":{"items":{"properties":{"a":{"nullable":true}}}}}}`,
		},
		"any status is accepted": {
			`{"properties":{"status":{"type":"object","required":["a"],"properties":{"a":{"type":"string"}}}}}`,
			`{"properties":{"status":{"type":"object","x-kubernetes-preserve-unknown-fields":true}}}`,
		},
	} {
		var s schema
		if err := json.Unmarshal([]byte(test.full), &s); err != nil {
			t.Fatal(err)
		}
		s.dropStatus()
		s.makeNullableOptional()
		if text, err := json.Marshal(s); err != nil || string(text) != test.kept {
			t.Errorf("%s: got %s, %v; want %s", name, text, err, test.kept)
		}
	}
}

func TestRemovedVersions(t *testing.T) {
	all := []kind{
		{name: "a/Kept", version: "v1beta1", release: "v1.0", scope: "old"},
		{name: "a/Kept", version: "v1beta1", release: "v1.1", scope: "last"},
		{name: "a/Other", version: "v1", release: "v1.1"},
		{name: "a/Kept", version: "v1", release: "v1.2"},
	}
	want := []kind{{name: "a/Kept", version: "v1beta1", release: "v1.2", scope: "last", state: "retired"}}
	if got := removedVersions(all, all[3:]); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
