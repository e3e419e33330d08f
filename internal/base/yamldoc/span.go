package yamldoc

import (
	"slices"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// A Span is a range of bytes.
type Span struct{ Start, End int }

// offset converts a node's line and column, which counts characters, to a byte offset.
func (t *Tree) offset(node *yaml.Node) int {
	t.indexing.Do(func() { t.lines = parserLineStarts(t.text) })
	offset := t.lines[min(node.Line, len(t.lines))-1]
	for range node.Column - 1 {
		_, size := utf8.DecodeRuneInString(t.text[offset:])
		offset += size
	}
	return offset
}

// parserLineStarts returns the offset of each line. Like the parser, it also ends lines at a lone CR
// and at Unicode line separators.
func parserLineStarts(text string) []int {
	starts := []int{0}
	for i, r := range text {
		if r == '\n' || r == '\u0085' || r == '\u2028' || r == '\u2029' ||
			r == '\r' && !strings.HasPrefix(text[i:], "\r\n") {
			starts = append(starts, i+utf8.RuneLen(r))
		}
	}
	return starts
}

// span returns a node's byte range. The parser records only the start, so span has to find the end.
// For a map or list, the range ends with its first line.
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

// lengthOfWords returns the length of the prefix of text that spells value, ignoring differences in white space.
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

// closingQuote returns the offset of the quote that ends the quoted scalar at the start of text, or 0.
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
