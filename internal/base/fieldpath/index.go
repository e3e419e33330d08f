package fieldpath

import (
	"slices"
	"sort"
)

// An Index looks up items by path, so that a document with thousands of problems does not take quadratic time.
type Index[T any] struct {
	items  []T
	pathOf func(T) Path
}

// NewIndex returns an index of the items. It does not modify the slice.
func NewIndex[T any](items []T, pathOf func(T) Path) Index[T] {
	sorted := slices.SortedStableFunc(slices.Values(items), func(a, b T) int { return Compare(pathOf(a), pathOf(b)) })
	return Index[T]{sorted, pathOf}
}

// At returns the items with exactly that path.
func (x Index[T]) At(path Path) []T {
	return x.from(path, func(other Path) bool { return Compare(other, path) == 0 })
}

// Under returns the items whose paths are descendants of path.
func (x Index[T]) Under(path Path) []T {
	within := x.from(path, func(other Path) bool { return Compare(other[:min(len(other), len(path))], path) == 0 })
	return within[len(x.At(path)):]
}

// Above returns the items whose paths are ancestors of path.
func (x Index[T]) Above(path Path) (items []T) {
	for depth := range path {
		items = append(items, x.At(path[:depth])...)
	}
	return items
}

// from returns the run of sorted items that begins at the path first, and ends before the first item whose path does
// not satisfy belongs.
func (x Index[T]) from(first Path, belongs func(Path) bool) []T {
	rest := x.items[sort.Search(len(x.items), func(i int) bool { return Compare(x.pathOf(x.items[i]), first) >= 0 }):]
	return rest[:sort.Search(len(rest), func(i int) bool { return !belongs(x.pathOf(rest[i])) })]
}
