// Package catalog knows the built-in APIs of each Kubernetes version: which kinds are
// served, with which fields, and when the others came and went.
package catalog

import (
	_ "embed"
	"strconv"
	"strings"
	"sync"
)

//go:generate go run helm-validate/scripts/generate-schemas

// The minor versions of Kubernetes 1 that are embedded.
const (
	Oldest = 29
	Newest = 37
)

var (
	//go:embed schemas.tsv
	schemasText string
	//go:embed kinds.tsv
	kindsText string
	//go:embed lifecycles.tsv
	lifecyclesText string

	schemaRows    = indexed(&schemasText)
	kindRows      = indexed(&kindsText)
	lifecycleRows = indexed(&lifecyclesText)
)

// A row holds the columns after the name.
type row []string

func indexed(table *string) func() map[string][]row {
	return sync.OnceValue(func() map[string][]row {
		rows := map[string][]row{}
		for line := range strings.SplitSeq(*table, "\n") {
			if columns := strings.Split(line, "\t"); line != "" && line[0] != '#' {
				rows[columns[0]] = append(rows[columns[0]], columns[1:])
			}
		}
		return rows
	})
}

func (r row) number(column int) int {
	number, _ := strconv.Atoi(r[column])
	return number
}

// inForce returns the rest of the row whose first two columns span the version.
func inForce(rows []row, minor int) row {
	for _, r := range rows {
		if r.number(0) <= minor && minor <= r.number(1) {
			return r[2:]
		}
	}
	return nil
}

// Nearest returns the embedded version that stands in for any other.
func Nearest(minor int) int {
	return min(max(minor, Oldest), Newest)
}
