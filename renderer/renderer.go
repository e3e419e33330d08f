// Package renderer turns charts and manifests into documents, and knows for each byte of
// a document which template line and which value it came from.
//
// [Load] reads a chart, [Chart.Release] gives it values, and [Release.Render] renders it
// with Helm's own engine. [ReadManifests] gives the same documents for plain YAML.
package renderer

import (
	"errors"
	"io/fs"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/chartindex"
	"helm-validate/internal/helmsdk"
)

// A Path is the path of a field in a document, or of a key in the values.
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
)

// A Chart is loaded once, and can then be rendered any number of times, also concurrently.
type Chart struct {
	// Index is for the helm-validate command's own use. Like every field with an internal type, it may change in any
	// version of this module.
	Index *chartindex.Index
}

// Load reads a chart from a folder or an archive, with the SDK of Helm 3 or Helm 4. Load does not follow a symbolic
// link that leads out of the git checkout. If the chart exists and Helm refuses it, the error is a [*Failure].
func Load(location string, helmVersion int) (*Chart, error) {
	return LoadFS(vfs.Host{}, location, helmVersion)
}

// LoadFS is like [Load], but reads the chart from a file system.
func LoadFS(files fs.FS, name string, helmVersion int) (*Chart, error) {
	empty := &Chart{&chartindex.Index{Helm: helmsdk.Version(helmVersion)}}
	return empty.Reload(files, name)
}

// Reload loads the chart again, and reuses the work done for the files that have not changed.
func (c *Chart) Reload(files fs.FS, name string) (*Chart, error) {
	index, err := c.Index.Reload(files, name)
	if refusal, refused := errors.AsType[*chartindex.LoadError](err); refused {
		return nil, loadFailure(refusal.Folder, refusal.Partial, refusal.Unwrap())
	} else if err != nil {
		return nil, err
	}
	return &Chart{index}, nil
}
