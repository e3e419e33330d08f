package flow

import (
	"maps"
	"slices"
	"text/template/parse"

	"helm-validate/internal/base/fieldpath"
)

// A Key is a key of the chart's values that templates mention. Keys form a tree, as the values do.
type Key struct {
	parent   *Key
	name     string
	children map[string]*Key
	// whole is set if the key may be printed with everything under it.
	whole bool
	// ranged is set if a range goes over the key's entries.
	ranged bool
	// named is set if that range also uses the entries' names, which suggests a map.
	named bool
	// printedAt holds a call stack for each action that prints the key: the action, then its callers.
	printedAt [][]Site
	// mentionedAt is the first action that names the key.
	mentionedAt Site
	roles       Role
	// guards are the if and with actions that test the key.
	guards []*parse.BranchNode
	// printedWhen and testedWhen have a condition for each action that prints or tests the key.
	printedWhen, testedWhen []*Condition
}

// A Role is a way in which templates may use a key, besides printing it.
type Role int

// The roles of a key.
const (
	Tested       Role = 1 << iota // tested by if, with or not
	Replaceable                   // default or coalesce replaces it if it is empty
	Merged                        // the key, with everything under it, is passed to merge
	Overwritten                   // mergeOverwrite or set may change the key or anything under it
	Filtered                      // omit, pick or unset may drop some of the key's entries
	TypeTested                    // passed to kindIs, typeOf or the like
	InNotes                       // printed by NOTES.txt
	RangedByName                  // iterated by a range whose first variable is called $key, $name or the like
)

// Any is a wildcard. As a key's name, it means whichever entry a range or a computed index selects.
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

// Path returns the key's path in the values. A step of the path may be the wildcard [Any].
func (k *Key) Path() fieldpath.Path {
	if k.parent == nil {
		return nil
	}
	return k.parent.Path().Child(k.name)
}

// Names returns the sorted names of the key's children.
func (k *Key) Names() []string { return slices.Sorted(maps.Keys(k.children)) }

// Child returns the named child, or nil if no template mentions it.
func (k *Key) Child(name string) *Key { return k.children[name] }

// Parent returns the key's parent, or nil for the root.
func (k *Key) Parent() *Key { return k.parent }

// PrintedWhole reports whether a template may print the key with everything under it, as toYaml does.
func (k *Key) PrintedWhole() bool { return k.whole }

// Ranged reports whether a range goes over the key's entries.
func (k *Key) Ranged() bool { return k.ranged }

// Named reports whether a range uses the names of the key's entries as well as their values.
func (k *Key) Named() bool { return k.named }

// PrintedAt returns the actions that print the key, each with its callers.
func (k *Key) PrintedAt() [][]Site { return k.printedAt }

// PrintedWhen returns the conditions under which the key is printed, with everything under it.
func (k *Key) PrintedWhen() []*Condition { return k.printedWhen }

// TestedWhen returns the conditions under which a branch that tests the key is taken.
func (k *Key) TestedWhen() []*Condition { return k.testedWhen }

// Has reports whether templates may use the key in a role.
func (k *Key) Has(role Role) bool { return k.roles&role != 0 }

// Guards returns the if and with actions that test the key.
func (k *Key) Guards() []*parse.BranchNode { return k.guards }

// MentionedAt returns an action that names the key or a key under it. If there is none, the Site's Node is nil.
func (k *Key) MentionedAt() Site {
	site := k.mentionedAt
	for _, name := range k.Names() {
		if site.Node == nil {
			site = k.children[name].MentionedAt()
		}
	}
	return site
}

// Mention adds a key that is read outside templates, such as the condition of a subchart.
func (k *Key) Mention(path fieldpath.Path) {
	for _, step := range path {
		k = k.child(step.Key)
	}
}

// Matching returns the keys under k that match a relative path, by name or through the wildcard [Any].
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

// Expand returns the key's paths in the given values, with each Any replaced by the entries that exist there.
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
