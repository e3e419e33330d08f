package helmsdk

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"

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

// Neither loading a chart nor merging its values depends on the text of its templates, and Render gets that text as
// an argument. So the results of both steps stay valid while only templates are edited.

// withTemplates returns a copy of the chart with the given files. It returns nil if anything but the text of
// the chart's own templates has changed.
func (c *Chart) withTemplates(files []File) *Chart {
	if c == nil || !slices.EqualFunc(c.Files, files, func(old, now File) bool {
		return old.Name == now.Name && (strings.HasPrefix(now.Name, "templates/") || bytes.Equal(old.Data, now.Data))
	}) {
		return nil
	}
	same := *c
	same.Files = files
	return &same
}

// maxRemembered is how many results of Prepare are cached. It is enough for a few sets of values, and for the
// variations of them that are tried between two edits of the chart.
const maxRemembered = 8

// Remember makes Prepare cache its most recent results.
func (c *Chart) Remember() {
	if c.remembers {
		return
	}
	type result struct {
		values   map[string]any
		release  Release
		prepared Prepared
	}
	var mutex sync.Mutex
	var results []result
	find := func(values map[string]any, release Release) *Prepared {
		mutex.Lock()
		defer mutex.Unlock()
		for _, r := range results {
			if reflect.DeepEqual(r.values, values) && reflect.DeepEqual(r.release, release) {
				return &r.prepared // a copy, so the caller may set MoreAPIs
			}
		}
		return nil
	}
	prepare := c.Prepare
	c.remembers, c.Prepare = true, func(values map[string]any, release Release) (*Prepared, error) {
		if known := find(values, release); known != nil {
			return known, nil
		}
		prepared, err := prepare(values, release)
		if err == nil {
			mutex.Lock()
			defer mutex.Unlock()
			results = slices.Insert(results[:min(len(results), maxRemembered-1)], 0, result{values, release, *prepared})
		}
		return prepared, err
	}
}
