package yamldoc

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"helm-validate/internal/base/fieldpath"
)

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
