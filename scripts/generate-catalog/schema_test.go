package main

import (
	"encoding/json"
	"testing"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

func TestReduce(t *testing.T) {
	for name, test := range map[string]struct{ full, kept string }{
		"descriptions, patterns and rules are dropped": {
			`{"type":"string","description":"d","pattern":"^a$","minLength":0,` +
				`"x-kubernetes-validations":[{"rule":"true"}]}`,
			`{"type":"string","minLength":0}`,
		},
		"a field named like a keyword is kept": {
			`{"properties":{"description":{"type":"string","description":"d"}}}`,
			`{"properties":{"description":{"type":"string"}}}`,
		},
		"a oneOf of fields is kept": {
			`{"oneOf":[{"required":["a"]},{"not":{"required":["a"]}}]}`,
			`{"oneOf":[{"required":["a"]},{"not":{"required":["a"]}}]}`,
		},
		"a oneOf of patterns is dropped": {
			`{"properties":{"a":{"type":"string","oneOf":[{"pattern":"^a"},{"pattern":"^b"}],` +
				`"not":{"anyOf":[{"pattern":"c"}]}}}}`,
			`{"properties":{"a":{"type":"string"}}}`,
		},
	} {
		var full apiextensions.JSONSchemaProps
		if err := json.Unmarshal([]byte(test.full), &full); err != nil {
			t.Fatal(err)
		}
		kept, err := reduce(&full)
		if text, _ := json.Marshal(kept); err != nil || string(text) != test.kept {
			t.Errorf("%s: got %s, %v; want %s", name, text, err, test.kept)
		}
	}
}
