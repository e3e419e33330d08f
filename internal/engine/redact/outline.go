package redact

import (
	"math"
	"sort"
	"strings"
	"sync"
)

// An outline knows how the lines of a text are nested. It reads each document of the text once, on first use.
type outline []*document

// A document is one YAML document of a text, or the template of one.
type document struct {
	start int // the offset in the whole text
	text  string
	lines func() []line

	mentionsSecret, isSecret, hasStringData, declaresRelease func() bool
}

// A line is one line of a document, with the lines that it is nested in.
type line struct {
	start int // the offset in the whole text
	text  string
	// parents holds the lines that this line is nested in, innermost first.
	parents  []string
	document *document
}

func newOutline(text string) (o outline) {
	for start := 0; ; {
		length := strings.Index(text[start:], "\n---")
		if length < 0 {
			return append(o, newDocument(start, text[start:]))
		}
		o = append(o, newDocument(start, text[start:start+length]))
		start += length + len("\n")
	}
}

func newDocument(start int, text string) *document {
	d := &document{
		start: start, text: text,
		mentionsSecret:  sync.OnceValue(func() bool { return mentionsSecret(text) }),
		isSecret:        sync.OnceValue(func() bool { return topLevelSecret.MatchString(text) }),
		hasStringData:   sync.OnceValue(func() bool { return strings.Contains(text, "stringData") }),
		declaresRelease: sync.OnceValue(func() bool { return releaseKind.MatchString(text) }),
	}
	d.lines = sync.OnceValue(d.readLines)
	return d
}

func (d *document) readLines() (lines []line) {
	var open []string // the previous line and its parents, innermost first
	start := d.start
	for text := range strings.SplitSeq(d.text, "\n") {
		for len(open) > 0 && keyColumn(open[0]) >= keyColumn(text) {
			open = open[1:]
		}
		lines = append(lines, line{start: start, text: text, parents: open, document: d})
		open = append([]string{strings.TrimRight(text, "\r")}, open...)
		start += len(text) + len("\n")
	}
	return lines
}

// lineAt returns the line at an offset of the text.
func (o outline) lineAt(offset int) line {
	d := o[sort.Search(len(o), func(i int) bool { return o[i].start > offset })-1]
	lines := d.lines()
	return lines[sort.Search(len(lines), func(i int) bool { return lines[i].start > offset })-1]
}

// lineAt returns the line at an offset of a text. It keeps the text's outline, since many findings may be in one text.
func (r *Redactor) lineAt(text string, offset int) line {
	return r.outlines.Get(text, func() outline { return newOutline(text) }).lineAt(offset)
}

// keyColumn returns the column at which the content of a line starts. For a line whose indentation means nothing,
// such as a comment or a template action, it returns math.MaxInt, so that the line counts as nested in the one above.
func keyColumn(text string) int {
	content := strings.TrimLeft(text, " \t-")
	if strings.TrimSpace(content) == "" || strings.HasPrefix(content, "#") || strings.HasPrefix(content, "{{") {
		return math.MaxInt
	}
	return len(text) - len(content)
}
