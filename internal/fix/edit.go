package fix

import (
	"bytes"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"helm-validate/internal/finding"
)

var byteOrderMarks = map[string]encoding.Encoding{
	"\xef\xbb\xbf": unicode.UTF8BOM,
	"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM),
	"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM),
}

// encodingOf returns the encoding that content's byte order mark declares, so that it can be written back in it.
func encodingOf(content []byte) encoding.Encoding {
	for mark, e := range byteOrderMarks {
		if bytes.HasPrefix(content, []byte(mark)) {
			return e
		}
	}
	return encoding.Nop
}

// decode returns the text that the offsets of a fix refer to. exact is false if encoding that text again would not
// give the same bytes.
func decode(content []byte) (text string, exact bool) {
	e := encodingOf(content)
	decoded, errDecode := e.NewDecoder().Bytes(content)
	again, errEncode := e.NewEncoder().Bytes(decoded)
	return string(decoded), errDecode == nil && errEncode == nil && bytes.Equal(again, content)
}

// edited applies edits to the decoded content, and encodes the result in the same way.
func edited(content []byte, edits []udiff.Edit) ([]byte, error) {
	text, _ := decode(content)
	text, err := udiff.Apply(text, edits)
	if err != nil {
		return nil, err
	}
	return encodingOf(content).NewEncoder().Bytes([]byte(text))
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
