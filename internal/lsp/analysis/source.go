package analysis

import (
	"path/filepath"
	"strings"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/finding"
	"helm-validate/internal/lsp/position"
	"helm-validate/renderer"
)

// A Place is a range in a file that an editor can open.
type Place struct {
	File  string
	Range protocol.Range
}

// A textFile converts between the byte offsets of findings and the editor's positions in one file.
type textFile struct {
	// File.Path is the path by which the editor knows the file.
	*renderer.File
	index position.Index
	// mark is the length of the byte order mark at the start of the editor's text, or 0 if there is none.
	mark int
}

func newTextFile(path, content string, open bool) *textFile {
	s := &textFile{File: textfile.New(path, content)}
	if !open {
		content = s.Text
	}
	s.index, s.mark = position.NewIndex(content), len(content)-len(s.Text)
	return s
}

func (s *textFile) place(start, end int) Place {
	return Place{s.Path, s.index.Range(s.mark+start, s.mark+end)}
}

func (s *textFile) offset(p protocol.Position) int { return max(s.index.Offset(p)-s.mark, 0) }

// rest returns the text from a location to the end of its line, without the surrounding white space.
func (s *textFile) rest(at finding.Location) renderer.Place {
	line := s.Line(at.Line)
	if characters := []rune(line.Text()); at.Column > 0 && at.Column <= len(characters) {
		line.Start = min(line.Start+len(string(characters[:at.Column-1])), line.End)
	}
	line.End = line.Start + len(strings.TrimRight(line.Text(), " \t"))
	line.Start = line.End - len(strings.TrimLeft(line.Text(), " \t"))
	return line
}

// sources reads the files that an answer refers to, each only once.
type sources struct {
	files *snapshot
	known map[string]*textFile
}

func newSources(files *snapshot) sources { return sources{files, map[string]*textFile{}} }

// named returns the file of that name, or nil if an editor cannot open it, as with a file in an archive.
func (s sources) named(name string) *textFile {
	if _, known := s.known[name]; known || name == "" {
		return s.known[name]
	}
	s.known[name] = nil
	if document, _, _ := s.files.lookUp(name); document != "" {
		s.known[name] = newTextFile(document, s.files.texts[document], true)
	} else if content, err := vfs.ReadFile(s.files, name, vfs.MaxManifests); err == nil {
		path, _ := filepath.Abs(name) // it cannot fail, as the file was read
		s.known[name] = newTextFile(path, string(content), false)
	}
	return s.known[name]
}

// place returns the range from a location to the end of its line.
func (s sources) place(at finding.Location) (_ Place, exists bool) {
	file := s.named(at.File)
	if file == nil {
		return Place{}, false
	}
	rest := file.rest(at)
	return file.place(rest.Start, rest.End), true
}

// refersTo reports whether a name refers to the given open document.
func (s sources) refersTo(name, document string) bool {
	found, _, _ := s.files.lookUp(name)
	return found == document
}
