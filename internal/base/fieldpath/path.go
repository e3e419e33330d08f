// Package fieldpath provides paths such as spec.ports[0].name into decoded YAML and JSON documents.
package fieldpath

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// A Step goes into a map, by Key, or into a list, by Index.
type Step struct {
	Key    string
	Index  int
	InList bool
}

// A Path leads from the root of a document to one of its values. Its methods never modify it.
type Path []Step

// New returns the path through the given map keys.
func New(keys ...string) Path {
	return Path(nil).Child(keys...)
}

// Child extends the path by map keys.
func (p Path) Child(keys ...string) Path {
	child := append(make(Path, 0, len(p)+len(keys)), p...)
	for _, key := range keys {
		child = append(child, Step{Key: key})
	}
	return child
}

// Item extends the path by a list index.
func (p Path) Item(index int) Path {
	return p.Join(Path{{Index: index, InList: true}})
}

// Join extends the path by another.
func (p Path) Join(tail Path) Path {
	return slices.Concat(p, tail)
}

// Parent returns the path without its last step. The empty path is its own parent.
func (p Path) Parent() Path {
	return p[:max(len(p)-1, 0)]
}

// InFirstItems returns the path with every index set to 0, so that the result stays the same when list items
// are added or removed.
func (p Path) InFirstItems() Path {
	p = slices.Clone(p)
	for i := range p {
		p[i].Index = 0
	}
	return p
}

// Field returns the last map key: "ports" for spec.ports[0].
func (p Path) Field() string {
	for _, step := range slices.Backward(p) {
		if !step.InList {
			return step.Key
		}
	}
	return ""
}

// Within reports whether p is the given path or lies under it.
func (p Path) Within(ancestor Path) bool {
	return len(p) >= len(ancestor) && slices.Equal(p[:len(ancestor)], ancestor)
}

// Overlaps reports whether either path lies within the other.
func (p Path) Overlaps(other Path) bool {
	return p.Within(other) || other.Within(p)
}

// Compare orders paths by key and index, parents first.
func Compare(a, b Path) int {
	return slices.CompareFunc(a, b, func(x, y Step) int {
		return cmp.Or(cmp.Compare(x.Key, y.Key), cmp.Compare(x.Index, y.Index))
	})
}

// String formats the path, as in spec.ports[0].name. A key that would be ambiguous is quoted, as in labels["a.b"].
func (p Path) String() string {
	var text strings.Builder
	for i, step := range p {
		switch {
		case step.InList:
			text.WriteString("[" + strconv.Itoa(step.Index) + "]")
		case step.Key == "" || strings.ContainsAny(step.Key, ".[]\" \t\r\n"):
			text.WriteString("[" + strconv.Quote(step.Key) + "]")
		case i > 0:
			text.WriteString("." + step.Key)
		default:
			text.WriteString(step.Key)
		}
	}
	return text.String()
}
