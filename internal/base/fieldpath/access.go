package fieldpath

import (
	"iter"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Get returns the value at the path, and whether there is one.
func (p Path) Get(document any) (any, bool) {
	for _, step := range p {
		found := false
		switch parent := document.(type) {
		case map[string]any:
			document, found = parent[step.Key]
			found = found && !step.InList
		case []any:
			if found = step.InList && step.Index < len(parent); found {
				document = parent[step.Index]
			}
		}
		if !found {
			return nil, false
		}
	}
	return document, true
}

// At returns the value at the path, or nil if there is none.
func (p Path) At(document any) any {
	value, _ := p.Get(document)
	return value
}

// As returns the value under the given map keys, or the zero T if it is absent or of another type.
func As[T any](document any, keys ...string) T {
	for _, key := range keys {
		parent, _ := document.(map[string]any)
		document = parent[key]
	}
	value, _ := document.(T)
	return value
}

// With returns a copy of document that has the value at the path. It copies only the maps and lists
// along the path, and creates any that are missing.
func (p Path) With(document, value any) any {
	if len(p) == 0 {
		return value
	}
	if step := p[0]; step.InList {
		list, _ := document.([]any)
		changed := make([]any, max(len(list), step.Index+1))
		copy(changed, list)
		changed[step.Index] = p[1:].With(changed[step.Index], value)
		return changed
	}
	fields, _ := document.(map[string]any)
	changed := make(map[string]any, len(fields)+1)
	maps.Copy(changed, fields)
	changed[p[0].Key] = p[1:].With(fields[p[0].Key], value)
	return changed
}

// Without returns a copy of document without the value at the path. A list item is replaced by null,
// so that the other items keep their paths.
func (p Path) Without(document any) any {
	if _, found := p.Get(document); !found || len(p) == 0 {
		return document
	}
	fields, inMap := p.Parent().At(document).(map[string]any)
	if !inMap {
		return p.With(document, nil)
	}
	fields = maps.Clone(fields)
	delete(fields, p.Field())
	return p.Parent().With(document, fields)
}

// Walk yields every value of a document with its path: parents before children, and map keys sorted.
func Walk(document any) iter.Seq2[Path, any] {
	return func(yield func(Path, any) bool) { walk(nil, document, yield) }
}

func walk(at Path, value any, yield func(Path, any) bool) bool {
	if !yield(at, value) {
		return false
	}
	for step, child := range Children(value) {
		if !walk(at.Join(Path{step}), child, yield) {
			return false
		}
	}
	return true
}

// Visit calls visit for every value of a document, with map keys in no particular order. It is faster than
// [Walk] because it reuses one path, so visit must clone a path that it keeps.
func Visit(document any, visit func(at Path, value any)) {
	const usualDepth = 16
	visitUnder(make(Path, 0, usualDepth), document, visit)
}

func visitUnder(at Path, value any, visit func(Path, any)) {
	visit(at, value)
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			visitUnder(append(at, Step{Key: key}), child, visit)
		}
	case []any:
		for i, item := range value {
			visitUnder(append(at, Step{Index: i, InList: true}), item, visit)
		}
	}
}

// Children yields the entries of a map, sorted by key, or the items of a list.
func Children(value any) iter.Seq2[Step, any] {
	return func(yield func(Step, any) bool) {
		switch value := value.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				if !yield(Step{Key: key}, value[key]) {
					return
				}
			}
		case []any:
			for i, item := range value {
				if !yield(Step{Index: i, InList: true}, item) {
					return
				}
			}
		}
	}
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// FromPointer converts a URL-escaped JSON pointer to a Path. It needs the document to tell the list
// index 0 from the map key "0".
func FromPointer(pointer string, document any) Path {
	var path Path
	for _, token := range strings.Split(pointer, "/")[1:] {
		if unescaped, err := url.PathUnescape(token); err == nil {
			token = unescaped
		}
		step := Step{Key: pointerEscapes.Replace(token)}
		if _, inList := document.([]any); inList {
			index, _ := strconv.Atoi(token)
			step = Step{Index: index, InList: true}
		}
		path = append(path, step)
		document = Path{step}.At(document)
	}
	return path
}
