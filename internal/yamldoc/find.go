package yamldoc

import (
	"slices"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"helm-validate/internal/fieldpath"
)

// A Span is a range of bytes.
type Span struct{ Start, End int }

// An Entry is the text of a value and of its key.
type Entry struct {
	// Path is the part of the wanted path that the document has.
	Path fieldpath.Path
	// Key is the start of the value itself for a list item and for the top.
	Key Span
	// Value covers a scalar, with all its lines. It is empty for maps, lists and nulls.
	Value Span

	node *yaml.Node
}

// HasAnchor reports whether the value, or one under it, has an anchor.
func (e Entry) HasAnchor() bool { return e.node != nil && hasAnchor(e.node) }

// Find returns the entry at a path, or else its nearest ancestor. It follows aliases
// and merges to where the text stands.
func (t *Tree) Find(path fieldpath.Path) Entry {
	if t.root == nil {
		return Entry{}
	}
	key, value, depth := t.root, t.root, 0
	for _, step := range path {
		childKey, child := childOf(value, step, maxDepth)
		if child == nil {
			break
		}
		key, value, depth = childKey, dealias(child), depth+1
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

func childOf(parent *yaml.Node, step fieldpath.Step, merges int) (key, value *yaml.Node) {
	if step.InList && parent.Kind == yaml.SequenceNode && step.Index < len(parent.Content) {
		item := dealias(parent.Content[step.Index])
		return item, item
	}
	if step.InList || parent.Kind != yaml.MappingNode || merges == 0 {
		return nil, nil
	}
	for i := len(parent.Content) - 2; i >= 0; i -= 2 {
		key, value = parent.Content[i], parent.Content[i+1]
		if key.Tag != yaml.MergeTag {
			if name, _ := keyOf(key); name == step.Key {
				return key, value
			}
			continue
		}
		for _, source := range mergeSources(value) {
			if key, value := childOf(dealias(source), step, merges-1); value != nil {
				return key, value
			}
		}
	}
	return nil, nil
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

// offset turns the parser's position, which counts characters, into bytes.
func (t *Tree) offset(node *yaml.Node) int {
	t.indexing.Do(func() { t.lines = parserLineStarts(t.text) })
	offset := t.lines[min(node.Line, len(t.lines))-1]
	for range node.Column - 1 {
		_, size := utf8.DecodeRuneInString(t.text[offset:])
		offset += size
	}
	return offset
}

// parserLineStarts counts lines as the parser does, for which more than \n ends one.
func parserLineStarts(text string) []int {
	starts := []int{0}
	for i, r := range text {
		if r == '\n' || r == '\u0085' || r == '\u2028' || r == '\u2029' || r == '\r' && !strings.HasPrefix(text[i:], "\r\n") {
			starts = append(starts, i+utf8.RuneLen(r))
		}
	}
	return starts
}

// span finds the end of a scalar, which the parser does not record.
func (t *Tree) span(node *yaml.Node) Span {
	start := t.offset(node)
	rest := t.text[start:]
	line, _, _ := strings.Cut(rest, "\n")
	length := len(strings.TrimRight(line, " \t\r"))
	switch {
	case node.Kind != yaml.ScalarNode:
	case node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		length = len(line) + lengthOfWords(rest[len(line):], node.Value)
	case node.Style == 0 && node.Anchor == "":
		length = lengthOfWords(rest, node.Value)
	default:
		if end := closingQuote(rest); end > 0 {
			length = end + 1
		}
	}
	return Span{start, start + length}
}

// lengthOfWords measures the text that holds a value, which differs only in white space.
func lengthOfWords(text, value string) int {
	length := 0
	for word := range strings.FieldsSeq(value) {
		at := strings.Index(text[length:], word)
		if at < 0 {
			break
		}
		length += at + len(word)
	}
	return length
}

func closingQuote(text string) int {
	if text == "" || !slices.Contains([]byte(`"'`), text[0]) {
		return 0
	}
	for i := 1; i < len(text); i++ {
		switch {
		case text[0] == '"' && text[i] == '\\', text[0] == '\'' && strings.HasPrefix(text[i:], "''"):
			i++
		case text[i] == text[0]:
			return i
		}
	}
	return 0
}
