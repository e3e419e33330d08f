// Package textfile describes text files, ranges of bytes in them, and edits to those ranges.
package textfile

import (
	"sort"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"helm-validate/internal/base/yamldoc"
)

// A File is a template, a values file or a manifest.
type File struct {
	// Path is relative to the working directory, or absolute. A file in an archive is named as if the archive
	// were a folder.
	Path string
	Text string
	// Object, if set, is the one object that Text decodes to, so that Text need not be parsed.
	Object map[string]any

	// written is set if the file was made by [Derive].
	written func(Place) Origin
	// Downloaded is set if the file belongs to a dependency that Helm fetches from a repository. An edit to such a
	// file would be lost with the next helm dependency build.
	Downloaded bool
	indexing   sync.Once
	lines      []int
}

// New returns a file whose content is UTF-8, or UTF-16 with a byte order mark.
func New(path, content string) *File {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), content) // bad bytes become U+FFFD
	return &File{Path: path, Text: text}
}

func (f *File) lineStarts() []int {
	f.indexing.Do(func() { f.lines = yamldoc.LineStarts(f.Text) })
	return f.lines
}

// Line returns the place of a line, without its line break. Lines count from 1.
func (f *File) Line(number int) Place {
	starts := f.lineStarts()
	start := starts[min(max(number, 1), len(starts))-1]
	line, _, _ := strings.Cut(f.Text[start:], "\n")
	return f.Range(start, start+len(strings.TrimSuffix(line, "\r")))
}

// A Place is a range of bytes in a file.
type Place struct {
	File       *File
	Start, End int
}

// Text returns the bytes of the range.
func (p Place) Text() string { return p.File.Text[p.Start:p.End] }

// Position returns the line and column at which the range starts. Both count from 1, and the column counts characters.
func (p Place) Position() (line, column int) {
	starts := p.File.lineStarts()
	line = sort.SearchInts(starts, p.Start+1)
	return line, utf8.RuneCountInString(p.File.Text[starts[line-1]:p.Start]) + 1
}

// Line returns the whole line on which the place starts.
func (p Place) Line() Place {
	line, _ := p.Position()
	return p.File.Line(line)
}

// An Edit replaces the text of a place.
type Edit struct {
	Place
	NewText string
}

// Apply returns the edited text. text is the part of the edit's file that starts at offset.
func (e Edit) Apply(text string, offset int) string {
	return text[:e.Start-offset] + e.NewText + text[e.End-offset:]
}

// An Origin is the place to edit for some text of a document.
type Origin struct {
	// Place has no File if only the name of the template is known.
	Place
	// Callers are the include and template calls that led there, innermost first.
	Callers []Place
	// Approximate is set if the place is a guess.
	Approximate bool
}

// Range returns the place of the bytes from start up to end.
func (f *File) Range(start, end int) Place { return Place{File: f, Start: start, End: end} }

// CommonLength returns the length in bytes of the common prefix of two texts. It does not split a character.
func CommonLength(a, b string) int {
	length := 0
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	for length > 0 && length < len(a) && !utf8.RuneStart(a[length]) {
		length--
	}
	return length
}
