package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// minSharedLength is the JSON length from which a subschema gets a row of its own. Subschemas that many kinds share,
// such as selectors and pod templates, are then stored only once.
const minSharedLength = 200

// A schemaTable holds schemas by a hash of their text, so that a project's new release changes only
// the rows that differ.
type schemaTable map[string]string

// tabulate returns the rows of the two tables, sorted by their first column so that they can be searched.
// The rows of one kind stay in the order of its releases.
func tabulate(kinds []kind) (kindRows, schemaRows []string, err error) {
	slices.SortStableFunc(kinds, func(a, b kind) int { return strings.Compare(a.name, b.name) })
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
		columns := []string{k.name, k.version, k.project, k.release, k.scope, k.state}
		columns = append(columns, string(subresources), string(root))
		kindRows = append(kindRows, strings.Join(columns, "\t"))
	}
	for name, text := range table {
		schemaRows = append(schemaRows, name+"\t"+text)
	}
	slices.Sort(schemaRows)
	return kindRows, schemaRows, nil
}

// share moves the long parts of a schema into the table, and replaces them with references.
func (t schemaTable) share(s *schema) error {
	if s.Ref != "" {
		return nil
	}
	for _, part := range s.parts() {
		if err := t.share(part); err != nil {
			return err
		}
	}
	text, err := json.Marshal(s)
	if err != nil || len(text) < minSharedLength {
		return err
	}
	name := fmt.Sprintf("%.6x", sha256.Sum256(text))
	if earlier, taken := t[name]; taken && earlier != string(text) {
		return fmt.Errorf("two schemas have the name %s", name)
	}
	t[name] = string(text)
	*s = schema{Ref: name}
	return nil
}
