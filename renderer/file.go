// Package renderer turns charts and manifests into documents, and knows for each byte of
// a document which template line and which value it came from.
//
// [Load] reads a chart, [Chart.Release] gives it values, and [Release.Render] renders it
// with Helm's own engine. [ReadManifests] gives the same documents for plain YAML.
package renderer

import (
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/textfile"
)

// A Path leads to a field of a document, or to a key of the values.
type Path = fieldpath.Path

type (
	// A File is a template, a values file or a manifest. It has a Path and a Text.
	File = textfile.File
	// A Place is the range of bytes from Start to End in a File. Its Text method returns those
	// bytes, and Position returns their line and column.
	Place = textfile.Place
	// An Origin is the Place to edit for some text of a document. Its Callers are the include and
	// template calls that led there, and Approximate is set if the place was guessed.
	Origin = textfile.Origin
	// An Edit replaces the text of a Place with NewText.
	Edit = textfile.Edit
)

// NewFile returns a file whose content is UTF-8, or UTF-16 with a byte order mark.
func NewFile(path, content string) *File { return textfile.New(path, content) }
