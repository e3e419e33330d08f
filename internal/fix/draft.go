// Package fix applies the fixes of findings. It edits a draft in memory and checks again after each round, so that
// only the final result is written to disk.
package fix

import (
	"bytes"
	"io/fs"
	"sync"

	"helm-validate/internal/base/vfs"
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

func (f *file) changed() bool { return !bytes.Equal(f.original, f.current) }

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

// editable returns the file that a finding names, or the reason why it cannot be edited. A file in an archive, a
// download or stdin is recognised because the draft never opened it under that name.
func (d *Draft) editable(name string) (f *file, obstacle string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	f = d.files[vfs.RealPath(name)]
	info, err := d.Stat(name)
	switch {
	case f == nil || err != nil || !info.Mode().IsRegular() || name == "stdin" || name == "-":
		return nil, "it is in an archive, a download or a pipe"
	case info.Mode().Perm()&0o222 == 0:
		return nil, "it is read-only"
	}
	return f, ""
}
