// Package position converts between byte offsets and the positions of the Language Server
// Protocol, whose lines end in \n, \r\n or \r, and whose columns count UTF-16 code units.
package position

import (
	"sort"
	"strings"
	"unicode/utf16"

	protocol "github.com/tliron/glsp/protocol_3_16"
)

// An Index knows where the lines of a text start.
type Index struct {
	text   string
	starts []int
}

// NewIndex returns the index of a text.
func NewIndex(text string) Index {
	starts := []int{0}
	for i := range len(text) {
		if text[i] == '\n' || text[i] == '\r' && !strings.HasPrefix(text[i+1:], "\n") {
			starts = append(starts, i+1)
		}
	}
	return Index{text, starts}
}

// line returns a line without its line ending.
func (x Index) line(number int) string {
	end := len(x.text)
	if number+1 < len(x.starts) {
		end = x.starts[number+1]
	}
	return strings.TrimRight(x.text[x.starts[number]:end], "\r\n")
}

// Offset converts a position to a byte offset. A position past the end of its line, or of the text, becomes that
// end.
func (x Index) Offset(p protocol.Position) int {
	if int(p.Line) >= len(x.starts) {
		return len(x.text)
	}
	line, units := x.line(int(p.Line)), 0
	for i, r := range line {
		if units += utf16.RuneLen(r); units > int(p.Character) {
			return x.starts[p.Line] + i
		}
	}
	return x.starts[p.Line] + len(line)
}

// Position converts a byte offset to a position. An offset inside \r\n becomes the end of its line.
func (x Index) Position(offset int) protocol.Position {
	number := sort.SearchInts(x.starts, offset+1) - 1
	line := x.line(number)
	units := len(utf16.Encode([]rune(line[:min(offset-x.starts[number], len(line))])))
	return protocol.Position{Line: protocol.UInteger(number), Character: protocol.UInteger(units)}
}

// Range converts two byte offsets to a range.
func (x Index) Range(start, end int) protocol.Range {
	return protocol.Range{Start: x.Position(start), End: x.Position(end)}
}

// Apply returns a text after an edit.
func Apply(text string, edit protocol.TextEdit) string {
	x := NewIndex(text)
	start := x.Offset(edit.Range.Start)
	return text[:start] + edit.NewText + text[max(start, x.Offset(edit.Range.End)):]
}
