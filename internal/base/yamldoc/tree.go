// Package yamldoc reads one YAML document the way Helm and the API server do, and finds the position
// of each of its values in the text.
package yamldoc

import (
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"helm-validate/internal/base/once"
)

// A Tree is a parsed document.
type Tree struct {
	text string
	root *yaml.Node // nil if the text holds only comments

	indexing sync.Once
	lines    []int // offsets of line starts
	keys     once.PerKey[*yaml.Node, keyIndex]
}

// An Error says why a text is not a YAML document that Kubernetes can read.
type Error struct {
	Offset int
	Reason string
}

func (e *Error) Error() string { return e.Reason }

// Parse parses a text that holds at most one document. Its errors have no reliable position, because finding the
// position takes several more parses: see [FindError].
func Parse(text string) (*Tree, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var document, second yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return &Tree{text: text}, nil
	} else if err != nil {
		return nil, err
	}
	// Helm stops reading at the end of the first document, so whatever follows is lost.
	if err := decoder.Decode(&second); err == nil {
		return nil, errors.New("a second document starts without a --- line")
	} else if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return &Tree{text: text, root: document.Content[0]}, nil
}

// IsFileName reports whether Helm and kubectl read a file with that name as YAML.
func IsFileName(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name)))
}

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
