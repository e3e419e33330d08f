package yamldoc

import (
	"sort"
	"strings"
)

// A Line is one line of YAML. Lines are found without a parser, so they are available for an invalid document too.
type Line struct {
	Start  int // offset in the document
	Text   string
	Indent int // leading spaces and tabs
	// KeyColumn is where the content starts after any "- ".
	KeyColumn int
}

// Lines holds the lines of a document that have content.
type Lines []Line

// ContentLines returns the lines of a text that hold more than white space or a comment.
func ContentLines(text string) Lines {
	var lines Lines
	start := 0
	for raw := range strings.Lines(text) {
		line := Line{Start: start, Text: strings.TrimRight(raw, " \t\r\n")}
		start += len(raw)
		content := strings.TrimLeft(line.Text, " \t")
		if content == "" || content[0] == '#' {
			continue
		}
		line.Indent = len(line.Text) - len(content)
		for strings.HasPrefix(content, "- ") {
			content = strings.TrimLeft(content[1:], " ")
		}
		line.KeyColumn = len(line.Text) - len(content)
		lines = append(lines, line)
	}
	return lines
}

// At returns the index of the last line that starts at or before the offset, or -1.
func (l Lines) At(offset int) int {
	return sort.Search(len(l), func(i int) bool { return l[i].Start > offset }) - 1
}

// Parent returns the index of the nearest earlier line that is indented less, or -1.
func (l Lines) Parent(i int) int {
	for above := i - 1; above >= 0; above-- {
		if l[above].Indent < l[i].Indent {
			return above
		}
	}
	return -1
}

// Pair splits the line at its first ": ", and removes any quotes from both halves.
func (l Line) Pair() (key, value string) {
	key, value, _ = strings.Cut(l.Text[l.KeyColumn:]+" ", ": ")
	return strings.Trim(key, `"' `), strings.Trim(value, `"' `)
}

// IsItem reports whether the line starts a list item.
func (l Line) IsItem() bool {
	return l.KeyColumn > l.Indent || l.Text[l.Indent:] == "-"
}

// Opens reports whether the line's value is on the lines below it, as after "key:", "key: |" or "-".
func (l Line) Opens() bool {
	_, value := l.Pair()
	value, _, _ = strings.Cut(value, "#")
	return value == "" && strings.Contains(l.Text, ":") && !strings.ContainsAny(l.Text[len(l.Text)-1:], `"'`) ||
		l.OpensText() || l.Text[l.Indent:] == "-"
}

// OpensText reports whether the line starts a block scalar, with | or >.
func (l Line) OpensText() bool {
	header := strings.TrimRight(l.Text, "+-0123456789")
	return strings.HasSuffix(header, " |") || strings.HasSuffix(header, " >")
}
