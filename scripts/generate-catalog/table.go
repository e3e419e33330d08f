package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
)

// shortestShared is the length from which a part of a schema gets a row of its own. Kinds
// have much in common, such as selectors and pod templates, and a row is stored once.
const shortestShared = 200

// A schemaTable holds schemas under names that follow from their text, so that a new
// release of a project changes only the rows that differ.
type schemaTable map[string]string

func tabulate(kinds []kind) (kindRows, schemaRows []string, err error) {
	table := schemaTable{}
	for _, k := range kinds {
		if err := table.share(k.schema); err != nil {
			return nil, nil, err
		}
		subresources, err := json.Marshal(k.subresources)
		if err != nil {
			return nil, nil, err
		}
		root, err := json.Marshal(k.schema)
		if err != nil {
			return nil, nil, err
		}
		kindRows = append(kindRows, strings.Join([]string{k.name, k.version, k.project, k.scope, k.state, string(subresources), string(root)}, "\t"))
	}
	for name, text := range table {
		schemaRows = append(schemaRows, name+"\t"+text)
	}
	return kindRows, schemaRows, nil
}

// share moves the long parts of a schema into the table, and leaves references.
func (t schemaTable) share(s *schema) error {
	if s == nil {
		return nil
	}
	parts := []*schema{s.Items, s.AdditionalProperties}
	for _, property := range s.Properties {
		parts = append(parts, property)
	}
	for _, part := range parts {
		if err := t.share(part); err != nil {
			return err
		}
	}
	text, err := json.Marshal(s)
	if err != nil || len(text) < shortestShared {
		return err
	}
	name := fmt.Sprintf("%.6x", sha256.Sum256(text))
	if earlier, taken := t[name]; taken && earlier != string(text) {
		return fmt.Errorf("two schemas have the name %s", name)
	}
	t[name], *s = string(text), schema{Ref: name}
	return nil
}
