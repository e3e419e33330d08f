package flow

import (
	"maps"
	"slices"
	"text/template/parse"

	"helm-validate/internal/base/fieldpath"
)

// A Key is a key of the values that templates mention. Keys form a tree.
type Key struct {
	parent   *Key
	name     string
	children map[string]*Key
	// whole is set once all that is under the key may have been printed.
	whole bool
	// ranged is set if a range goes over the key's entries.
	ranged bool
	// named is set if a range takes the names of its entries too.
	named bool
	// printedAt are the actions that print it, innermost first, each with its callers.
	printedAt [][]Site
	// mentionedAt is the first action that names it.
	mentionedAt Site
	roles       Role
	// guards are the ifs and withs that it decides on.
	guards []*parse.BranchNode
}

// A Role is a way in which templates may use a key, besides printing it.
type Role int

// Tested is by if, with or not. Replaceable is by default or coalesce, if the value is empty.
// Merged holds for all that is under the key too.
const (
	Tested Role = 1 << iota
	Replaceable
	Merged
)

// Any is the name of a key that a range or a computed index chooses.
const Any = "\x00"

func (k *Key) child(name string) *Key {
	if k.children == nil {
		k.children = map[string]*Key{}
	}
	if k.children[name] == nil {
		k.children[name] = &Key{parent: k, name: name}
	}
	return k.children[name]
}

// Path may have steps named Any.
func (k *Key) Path() fieldpath.Path {
	if k.parent == nil {
		return nil
	}
	return k.parent.Path().Child(k.name)
}

// Names returns, in order, those of the keys that templates mention under this one.
func (k *Key) Names() []string { return slices.Sorted(maps.Keys(k.children)) }

// Child returns nil for a name that no template mentions.
func (k *Key) Child(name string) *Key { return k.children[name] }

// Parent returns nil for the top.
func (k *Key) Parent() *Key { return k.parent }

// Whole reports whether a template passes the key on with all that is under it.
func (k *Key) Whole() bool { return k.whole }

// Ranged reports whether a range goes over the key's entries.
func (k *Key) Ranged() bool { return k.ranged }

// Named reports whether a range takes the names of the key's entries too.
func (k *Key) Named() bool { return k.named }

// PrintedAt returns the actions that print the key, each with its callers.
func (k *Key) PrintedAt() [][]Site { return k.printedAt }

// Has reports whether templates may use the key in a role.
func (k *Key) Has(role Role) bool { return k.roles&role != 0 }

// Guards returns the ifs and withs that the key can decide on.
func (k *Key) Guards() []*parse.BranchNode { return k.guards }

// MentionedAt returns an action that names the key or one under it. It has no node if there is none.
func (k *Key) MentionedAt() Site {
	site := k.mentionedAt
	for _, name := range k.Names() {
		if site.Node == nil {
			site = k.children[name].MentionedAt()
		}
	}
	return site
}

// Mention adds a key that something else than a template reads.
func (k *Key) Mention(path fieldpath.Path) {
	for _, step := range path {
		k = k.child(step.Key)
	}
}

// Matching returns the keys that can stand for a path under this one, by name or by a range.
func (k *Key) Matching(path fieldpath.Path) (keys []*Key) {
	if k == nil {
		return nil
	} else if len(path) == 0 {
		return []*Key{k}
	} else if !path[0].InList {
		keys = k.children[path[0].Key].Matching(path[1:])
	}
	return append(keys, k.children[Any].Matching(path[1:])...)
}

// Expand returns the paths that the key stands for in the given values.
func (k *Key) Expand(values any) []fieldpath.Path {
	if k.parent == nil {
		return []fieldpath.Path{nil}
	}
	var paths []fieldpath.Path
	for _, parent := range k.parent.Expand(values) {
		if k.name != Any {
			paths = append(paths, parent.Child(k.name))
			continue
		}
		collection, _ := parent.Get(values)
		for step := range fieldpath.Children(collection) {
			paths = append(paths, parent.Join(fieldpath.Path{step}))
		}
	}
	return paths
}
