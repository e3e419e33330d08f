package helmsdk

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"helm.sh/helm/v3/pkg/ignore"

	"helm-validate/internal/base/vfs"
)

// LoadFolder loads a chart from a folder. It returns the files that Helm has read, even with an error. If only
// templates have changed since the earlier chart, it reuses that chart and skips Helm's loader. earlier may be nil.
func LoadFolder(helm Helm, source fs.FS, folder string, earlier *Chart) (*Chart, error) {
	r := folderReader{source: source, top: folder}
	r.fileLimit, r.bytesLeft = helm.limits()
	if err := r.read(); err != nil {
		return &Chart{}, err
	} else if same := earlier.withTemplates(r.files); same != nil {
		return same, nil
	}
	return helm.loadFiles(r.files)
}

// A folderReader reads the files of a chart as Helm's LoadDir does, but from an fs.FS. Helm 3 and Helm 4
// differ only in their size limits.
type folderReader struct {
	source fs.FS
	top    string
	// fileLimit is the size limit for one file, and bytesLeft is the limit for all remaining files together.
	fileLimit, bytesLeft int64

	ignored *ignore.Rules
	files   []File
}

func (r *folderReader) read() error {
	patterns, err := fs.ReadFile(r.source, path.Join(r.top, ignore.HelmIgnore))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if r.ignored, err = ignore.Parse(bytes.NewReader(patterns)); err != nil {
		return fmt.Errorf("%s: %w", ignore.HelmIgnore, err)
	}
	r.ignored.AddDefaults()
	return r.readFolder("")
}

func (r *folderReader) readFolder(folder string) error {
	entries, err := fs.ReadDir(r.source, path.Join(r.top, folder))
	for i := 0; i < len(entries) && err == nil; i++ {
		err = r.readEntry(path.Join(folder, entries[i].Name()))
	}
	return err
}

func (r *folderReader) readEntry(name string) error {
	info, err := fs.Stat(r.source, path.Join(r.top, name)) // follows symbolic links
	switch {
	case err != nil:
		return err
	case r.ignored.Ignore(name, info):
		return nil
	case info.IsDir():
		return r.readFolder(name)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file", name)
	case info.Size() > r.fileLimit:
		return fmt.Errorf("%s is larger than the maximum of %d MiB for a file", name, r.fileLimit>>20)
	case info.Size() > r.bytesLeft:
		return fmt.Errorf("with %s the chart is larger than the maximum that Helm loads", name)
	}
	content, err := fs.ReadFile(r.source, path.Join(r.top, name))
	r.bytesLeft -= info.Size()
	if vfs.InGitFolder(name) && path.Base(name) == "config" {
		content = nil // CI systems keep their credentials there, which .Files.Get could print
	}
	r.files = append(r.files, File{name, bytes.TrimPrefix(content, []byte("\ufeff"))})
	return err
}
