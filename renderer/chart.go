package renderer

import (
	"errors"
	"io/fs"

	"helm-validate/internal/base/vfs"
	"helm-validate/internal/chartindex"
	"helm-validate/internal/helmsdk"
)

// A Chart is loaded once, and can then be rendered any number of times, also concurrently.
type Chart struct {
	Index *chartindex.Index
}

// Load reads a chart from a folder or an archive, with the SDK of Helm 3 or Helm 4. It refuses a
// symbolic link that leads out of the git checkout. If the chart exists and Helm refuses it, the
// error is a [*Failure].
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
