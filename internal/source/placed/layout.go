package placed

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"helm-validate/internal/base/fieldpath"
)

// A layout records how a value was written in YAML. It is kept instead of the YAML nodes, which take five times the
// memory.
type layout struct {
	// key is set if the value is a field of a map.
	key string
	// spelling is the text of a scalar, such as 0x1F.
	spelling string
	// children are the fields of a map or the items of a list, in order.
	children []layout
	quotes   yaml.Style
	// hasCompactList is set if any list in the value has its dashes in the same column as its key.
	hasCompactList bool
}

func (l layout) child(step fieldpath.Step) layout {
	i := step.Index
	if !step.InList {
		i = slices.IndexFunc(l.children, func(child layout) bool { return child.key == step.Key })
	}
	if i < 0 || i >= len(l.children) {
		return layout{}
	}
	return l.children[i]
}

func parseLayout(text string) layout {
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) != nil || len(document.Content) == 0 {
		return layout{}
	}
	return anchors{}.layoutOf(document.Content[0])
}

// anchors holds the layouts of the nodes that aliases can refer to.
type anchors map[*yaml.Node]layout

func (a anchors) layoutOf(node *yaml.Node) (l layout) {
	switch node.Kind {
	case yaml.AliasNode:
		return a[node.Alias]
	case yaml.SequenceNode:
		for _, item := range node.Content {
			l.add("", a.layoutOf(item))
		}
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			key, value := pair[0], pair[1]
			l.add(key.Value, a.layoutOf(value))
			if value.Kind == yaml.SequenceNode && value.Line > 0 && value.Column == key.Column {
				l.hasCompactList = true
			}
		}
	default:
		l.quotes = node.Style & (yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle)
		l.spelling = node.Value
	}
	if node.Anchor != "" {
		a[node] = l
	}
	return l
}

func (l *layout) add(key string, child layout) {
	child.key = key
	l.children = append(l.children, child)
	l.hasCompactList = l.hasCompactList || child.hasCompactList
}
