// Package fix applies the fixes of findings. It edits a draft in memory and checks again after each round, so that
// only the final result is written to disk.
package fix

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"helm-validate/internal/base/vfs"
	"helm-validate/internal/finding"
)

// A Draft is a file system that overlays edits on the host's files. It reads each file once, so all rounds see the
// same text, even from a pipe. The zero value is ready for use.
type Draft struct {
	// Base, if not nil, replaces the host's files. The language server uses it for unsaved text.
	Base  fs.FS
	mutex sync.Mutex
	// files is keyed by real path, so that an edit is visible through every symbolic link to the file.
	files map[string]*file
}

type file struct {
	path              string
	original, current []byte
}

func (d *Draft) base() fs.FS {
	if d.Base == nil {
		return vfs.Host{}
	}
	return d.Base
}

// Stat implements [fs.StatFS].
func (d *Draft) Stat(name string) (fs.FileInfo, error) { return fs.Stat(d.base(), name) }

// Lstat implements [fs.ReadLinkFS].
func (d *Draft) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(d.base(), name) }

// ReadLink implements [fs.ReadLinkFS].
func (d *Draft) ReadLink(name string) (string, error) { return fs.ReadLink(d.base(), name) }

// Open implements [fs.FS].
func (d *Draft) Open(name string) (fs.File, error) {
	if info, err := d.Stat(name); err != nil || info.IsDir() {
		return d.base().Open(name)
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	path := vfs.RealPath(name)
	if d.files[path] == nil {
		content, err := vfs.ReadFile(d.base(), name, vfs.MaxManifests)
		if err != nil {
			return nil, err
		} else if d.files == nil {
			d.files = map[string]*file{}
		}
		d.files[path] = &file{path, content, content}
	}
	files, name := vfs.InMemory(name, d.files[path].current)
	return files.Open(name)
}

// editable returns the file that a fix edits, or the reason why it cannot be edited. A file in an archive, a
// download or stdin is recognised because the draft never opened it under that name.
func (d *Draft) editable(fix finding.Fix) (*file, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	f := d.files[vfs.RealPath(fix.File)]
	info, err := d.Stat(fix.File)
	switch {
	case fix.Downloaded:
		return nil, errors.New("it is a copy of a dependency, and the next download would undo the edit")
	case f == nil || err != nil || !info.Mode().IsRegular() || fix.File == "stdin" || fix.File == "-":
		return nil, errors.New("it is in an archive, a download or a pipe")
	case info.Mode().Perm()&0o222 == 0:
		return nil, errors.New("it is read-only")
	}
	return f, nil
}

var byteOrderMarks = map[string]encoding.Encoding{
	"\xef\xbb\xbf": unicode.UTF8BOM,
	"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM),
	"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM),
}

// encodingOf returns the encoding that content's byte order mark declares, so that the file can be saved in the same
// encoding.
func encodingOf(content []byte) encoding.Encoding {
	for mark, e := range byteOrderMarks {
		if bytes.HasPrefix(content, []byte(mark)) {
			return e
		}
	}
	return encoding.Nop
}

// text returns the decoded text that the offsets of a fix refer to. It fails if encoding that text again would not
// give the same bytes.
func (f *file) text() (string, error) {
	e := encodingOf(f.current)
	decoded, errDecode := e.NewDecoder().Bytes(f.current)
	again, errEncode := e.NewEncoder().Bytes(decoded)
	if errDecode != nil || errEncode != nil || !bytes.Equal(again, f.current) {
		return "", errors.New("it has bytes that are invalid in its encoding")
	}
	return string(decoded), nil
}

// edited applies edits to the decoded text, and encodes the result in the file's encoding.
func (f *file) edited(edits []udiff.Edit) ([]byte, error) {
	text, _ := f.text() // no edit is proposed for a file that does not decode
	text, err := udiff.Apply(text, edits)
	if err != nil {
		return nil, err
	}
	return encodingOf(f.current).NewEncoder().Bytes([]byte(text))
}

// EditOf returns the edit that applies a fix to the current text of its file. Line breaks in the
// new text are made to match the file's. ok is false if the fix is for another text or changes nothing.
func EditOf(fix finding.Fix, text string) (edit udiff.Edit, ok bool) {
	start, end := fix.Replaces.Start, fix.Replaces.End
	if !strings.HasPrefix(text, fix.Replaces.File.Text[:end]) {
		return edit, false
	}
	edit = udiff.Edit{Start: start, End: end, New: fix.Text}
	ending := strings.LastIndex(text, "\n") // used if the edit is on a last line without a line break
	if next := strings.Index(text[start:], "\n"); next >= 0 {
		ending = start + next
	}
	if ending > 0 && text[ending-1] == '\r' && !strings.HasSuffix(text[:start], "\r") {
		edit.New = strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace(edit.New)
	}
	return edit, text[start:end] != edit.New
}

// overlaps reports whether edit overlaps or touches one of edits. Touching counts because the order of two
// insertions at the same offset is not defined.
func overlaps(edits []udiff.Edit, edit udiff.Edit) bool {
	return slices.ContainsFunc(edits, func(e udiff.Edit) bool { return e.Start <= edit.End && edit.Start <= e.End })
}
