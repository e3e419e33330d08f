package finding

import (
	"bytes"
	"encoding/json"
	"strings"

	"helm-validate/internal/base/textfile"
	"helm-validate/renderer"
)

// A Fix is an edit that removes a finding, as confirmed by checking again with the edit applied. A finding without a
// fix has the zero Fix.
type Fix struct {
	// File is the path of the file to edit.
	File string
	// Replaces is the range of bytes to replace with Text, in the file's decoded text.
	Replaces renderer.Place
	Text     string
	// LayoutOnly is set if the edit only changes indentation or line breaks.
	LayoutOnly bool
	// HasNoUserText is set if Text is our own suggestion and repeats nothing that the user wrote.
	HasNoUserText bool
	// Downloaded is set if the file is a copy of a remote dependency. Such a fix is shown but never applied.
	Downloaded bool
	// Automatic is set if --fix may apply the edit. It is set for every error, and for a warning if the user's text
	// clearly shows what they meant.
	Automatic bool
}

// NewFix returns the fix that makes an edit in the file that the user wrote. It returns the zero
// Fix if the edit is in generated text and cannot be mapped back to that file.
func NewFix(edit textfile.Edit) Fix {
	edit, possible := edit.InWritten()
	if !possible || edit.File == nil {
		return Fix{}
	}
	return Fix{File: edit.File.Path, Replaces: edit.Place, Text: edit.NewText}
}

// A LineEdit is a fix in lines and columns, as reports show it. The end is exclusive.
type LineEdit struct {
	Location
	EndLine   int    `json:"endLine"`
	EndColumn int    `json:"endColumn"`
	Text      string `json:"text"`
}

// InLines converts the fix's byte offsets to lines and columns.
func (f Fix) InLines() LineEdit {
	file := f.Replaces.File
	start, end := LocationOf(f.Replaces), LocationOf(renderer.Place{File: file, Start: f.Replaces.End})
	start.File = f.File
	if file != nil && f.Replaces.End == len(file.Text) && strings.HasSuffix(file.Text, "\n") {
		end = Location{Line: end.Line + 1, Column: 1}
	}
	return LineEdit{Location: start, EndLine: end.Line, EndColumn: end.Column, Text: f.Text}
}

// MarshalJSON encodes the fix as a [LineEdit].
func (f Fix) MarshalJSON() ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(f.InLines())
	return out.Bytes(), err
}
