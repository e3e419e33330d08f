// Package renderer turns charts and manifests into documents, and knows for each byte of
// a document which template line and which value it came from.
//
// [Load] reads a chart, [Chart.Release] gives it values, and [Release.Render] renders it
// with Helm's own engine. [ReadManifests] gives the same documents for plain YAML.
package renderer

import (
	"sort"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/yamldoc"
)

// A Path leads to a field of a document, or to a key of the values.
type Path = fieldpath.Path

// A File is a template, a values file or a manifest.
type File struct {
	// Path opens from the working folder. Inside an archive it goes on as in a folder.
	Path string
	Text string

	// written is set for a file of [Derive].
	written func(Place) Origin
	// downloaded is set for a file of a dependency that comes from a repository.
	downloaded bool
	indexing   sync.Once
	lines      []int
}

// NewFile decodes content that is UTF-8 or, as its byte order mark says, UTF-16.
func NewFile(path, content string) *File {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), content) // bad bytes become U+FFFD
	return &File{Path: path, Text: text}
}

func (f *File) lineStarts() []int {
	f.indexing.Do(func() { f.lines = yamldoc.LineStarts(f.Text) })
	return f.lines
}

// Line returns the place of a line, counted from 1, without its end.
func (f *File) Line(number int) Place {
	starts := f.lineStarts()
	start := starts[min(max(number, 1), len(starts))-1]
	line, _, _ := strings.Cut(f.Text[start:], "\n")
	return Place{File: f, Start: start, End: start + len(strings.TrimSuffix(line, "\r"))}
}

// A Place is a range of bytes in a file.
type Place struct {
	File       *File
	Start, End int
}

// Text returns the bytes of the range.
func (p Place) Text() string { return p.File.Text[p.Start:p.End] }

// Position returns where the range starts. Both count from 1, the column in characters.
func (p Place) Position() (line, column int) {
	starts := p.File.lineStarts()
	line = sort.SearchInts(starts, p.Start+1)
	return line, utf8.RuneCountInString(p.File.Text[starts[line-1]:p.Start]) + 1
}

// Line widens the place to the line on which it starts.
func (p Place) Line() Place {
	line, _ := p.Position()
	return p.File.Line(line)
}

// An Edit replaces the text of a place.
type Edit struct {
	Place
	NewText string
}

// apply edits a text that stands at the given offset of the edit's file.
func (e Edit) apply(text string, offset int) string {
	return text[:e.Start-offset] + e.NewText + text[e.End-offset:]
}
