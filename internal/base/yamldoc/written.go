package yamldoc

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"helm-validate/internal/base/fieldpath"
)

// A Written is an entry of a map or a list as it stands in the text.
type Written struct {
	// Path ends in the key as Helm reads it.
	Path fieldpath.Path
	// Key is empty for an item of a list.
	Key Span
	// Spelling is the key as it is written, without its quotes.
	Spelling string
	// Scalar is the value as it is written, if it is one without quotes.
	Scalar string

	node *yaml.Node
}

// Written returns every entry in the order of the text: also those that a later one replaces,
// but none under an alias.
func (t *Tree) Written() (entries []Written) {
	var visit func(at fieldpath.Path, node *yaml.Node)
	visit = func(at fieldpath.Path, node *yaml.Node) {
		if node == nil || len(at) > maxDepth {
			return
		} else if node.Kind == yaml.SequenceNode {
			for i, item := range node.Content {
				entries = append(entries, Written{Path: at.Item(i), Scalar: plainScalar(item), node: item})
				visit(at.Item(i), item)
			}
			return
		}
		for pair := range slices.Chunk(node.Content, 2) {
			if name, isKey := keyOf(pair[0]); isKey && pair[0].Kind == yaml.ScalarNode && pair[0].Tag != yaml.MergeTag {
				entries = append(entries, Written{at.Child(name), t.span(pair[0]), pair[0].Value, plainScalar(pair[1]), pair[1]})
				visit(at.Child(name), pair[1])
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

// ValueOf decodes one entry. It returns nil for one that cannot be read.
func (t *Tree) ValueOf(entry Written) any {
	return (&decoder{tree: t}).value(entry.node)
}
