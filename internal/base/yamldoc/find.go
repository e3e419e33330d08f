package yamldoc

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"helm-validate/internal/base/fieldpath"
)

// An Entry is the position of a value and its key in the document's text.
type Entry struct {
	// Path is the longest prefix of the requested path that exists in the document.
	Path fieldpath.Path
	// Key covers the key. A list item and the root have no key, so for them it is the start of the value.
	Key Span
	// Value covers a scalar, with all its lines. It is empty for maps, lists and nulls.
	Value Span

	node *yaml.Node
}

// HasAnchor reports whether the value, or one under it, has an anchor.
func (e Entry) HasAnchor() bool { return e.node != nil && hasAnchor(e.node) }

// HasOwnAnchor reports whether the entry's value itself has an anchor.
func (e Entry) HasOwnAnchor() bool { return e.node != nil && e.node.Anchor != "" }

// Find returns the entry at a path or, if there is none, its nearest ancestor. It follows aliases and
// merge keys (<<) to the place where the value is written.
func (t *Tree) Find(path fieldpath.Path) Entry {
	if t.root == nil {
		return Entry{}
	}
	key, value, depth := t.root, t.root, 0
	for _, step := range path {
		childKey, child := t.childOf(value, step, maxDepth)
		if child == nil {
			break
		}
		key, value = childKey, dealias(child)
		depth++
	}
	if key.Kind == yaml.MappingNode && len(key.Content) > 0 {
		key = key.Content[0]
	}
	entry := Entry{Path: path[:depth], Key: t.span(key), node: value}
	if value.Kind == yaml.ScalarNode && value.Tag != yaml.NodeTagNull {
		entry.Value = t.span(value)
	}
	return entry
}

// childOf returns the nodes for one step from parent, or nil. merges limits how deeply merge keys are followed.
func (t *Tree) childOf(parent *yaml.Node, step fieldpath.Step, merges int) (key, value *yaml.Node) {
	if step.InList && parent.Kind == yaml.SequenceNode && step.Index < len(parent.Content) {
		item := dealias(parent.Content[step.Index])
		return item, item
	}
	if step.InList || parent.Kind != yaml.MappingNode || merges == 0 {
		return nil, nil
	}
	keys := t.keys.Get(parent, func() keyIndex { return indexKeys(parent) })
	last, written := keys.last[step.Key]
	for _, merge := range slices.Backward(keys.merges) {
		if written && merge < last {
			break
		}
		for _, source := range mergeSources(parent.Content[merge+1]) {
			if key, value := t.childOf(dealias(source), step, merges-1); value != nil {
				return key, value
			}
		}
	}
	if !written {
		return nil, nil
	}
	return parent.Content[last], parent.Content[last+1]
}

// A keyIndex holds positions in a mapping node's Content: the last occurrence of each key, and each merge key.
type keyIndex struct {
	last   map[string]int
	merges []int
}

func indexKeys(mapping *yaml.Node) keyIndex {
	index := keyIndex{last: map[string]int{}}
	for i := 0; i < len(mapping.Content); i += 2 {
		if key := mapping.Content[i]; key.Tag == yaml.MergeTag {
			index.merges = append(index.merges, i)
		} else {
			name, _ := keyOf(key)
			index.last[name] = i
		}
	}
	return index
}

func hasAnchor(node *yaml.Node) bool {
	return node.Anchor != "" || slices.ContainsFunc(node.Content, hasAnchor)
}

func dealias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// A RawEntry is an entry of a map or list as it appears in the text, before duplicates and aliases are resolved.
type RawEntry struct {
	// Path ends in the key as Helm reads it, so the key on becomes "true".
	Path fieldpath.Path
	// Key is empty for an item of a list.
	Key Span
	// Spelling is the key as it is written, without its quotes.
	Spelling string
	// Scalar is the text of the value if it is an unquoted scalar, and otherwise empty.
	Scalar string

	node *yaml.Node
}

// Written returns every entry in text order. It includes entries that a later duplicate replaces, and
// does not follow aliases.
func (t *Tree) Written() (entries []RawEntry) {
	var visit func(at fieldpath.Path, node *yaml.Node)
	visit = func(at fieldpath.Path, node *yaml.Node) {
		if node == nil || len(at) > maxDepth {
			return
		} else if node.Kind == yaml.SequenceNode {
			for i, item := range node.Content {
				entries = append(entries, RawEntry{Path: at.Item(i), Scalar: plainScalar(item), node: item})
				visit(at.Item(i), item)
			}
			return
		}
		for pair := range slices.Chunk(node.Content, 2) {
			key, value := pair[0], pair[1]
			if name, isKey := keyOf(key); isKey && key.Kind == yaml.ScalarNode && key.Tag != yaml.MergeTag {
				entries = append(entries, RawEntry{at.Child(name), t.span(key), key.Value, plainScalar(value), value})
				visit(at.Child(name), value)
			}
		}
	}
	visit(nil, t.root)
	return entries
}

func plainScalar(node *yaml.Node) string {
	if node = dealias(node); node.Kind != yaml.ScalarNode || node.Style != 0 {
		return ""
	}
	return node.Value
}

// ValueOf decodes the value of one entry. It returns nil if the value is invalid.
func (t *Tree) ValueOf(entry RawEntry) any {
	return (&decoder{tree: t}).value(entry.node)
}
