// Package catalog holds embedded tables about Kubernetes APIs: the built-in kinds that each version serves,
// their schemas, and when APIs were introduced and removed. It also has the schemas of popular custom resources.
package catalog

import (
	_ "embed"
	"iter"
	"sort"
	"strconv"
	"strings"
	"sync"
)

//go:generate go run helm-validate/scripts/generate-schemas

// The oldest and newest minor versions of Kubernetes whose schemas are embedded.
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

// A row is a line of a table, without its first column.
type row []string

// indexed returns a function that parses a table on first use, and groups its rows by their first column.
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

// linesWithPrefix yields the rest of each line that starts with prefix, in a table that is sorted by its
// first column. It uses a binary search, so a run reads only a few pages of a large table.
func linesWithPrefix(table, prefix string) iter.Seq[string] {
	lineStart := func(offset int) int { return strings.LastIndexByte(table[:offset], '\n') + 1 }
	first := sort.Search(len(table), func(offset int) bool { return table[lineStart(offset):] >= prefix })
	return func(yield func(string) bool) {
		for line := range strings.SplitSeq(table[first:], "\n") {
			if rest, found := strings.CutPrefix(line, prefix); !found || !yield(rest) {
				return
			}
		}
	}
}

func (r row) number(column int) int {
	number, _ := strconv.Atoi(r[column])
	return number
}

// rowForVersion finds the row whose first two columns, a range of minor versions, include minor. It
// returns the remaining columns, or nil if there is no such row.
func rowForVersion(rows []row, minor int) row {
	for _, r := range rows {
		if r.number(0) <= minor && minor <= r.number(1) {
			return r[2:]
		}
	}
	return nil
}

// Nearest returns the embedded minor version that is closest to minor.
func Nearest(minor int) int {
	return min(max(minor, Oldest), Newest)
}
