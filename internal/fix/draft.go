// Package fix applies the fixes of findings. It edits a draft in memory and checks again
// after each round, so that the disk only ever gets the end result, or nothing.
package fix

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"helm-validate/internal/base/vfs"
)

// A Draft is the machine's files with edits laid over them. It reads each file once, so all
// rounds see the same text, even from a pipe. The zero value is ready for use.
type Draft struct {
	// Base, unless nil, stands in for the machine's files, as an editor's unsaved text does.
	Base  fs.FS
	mutex sync.Mutex
	// files are by their real paths, so that an edit shows under every name and link.
	files map[string]*file
}

type file struct {
	path              string
	original, current []byte
}

func (f *file) changed() bool { return !bytes.Equal(f.original, f.current) }

func realPath(name string) string {
	path, err := filepath.EvalSymlinks(name)
	if err != nil {
		return name
	} else if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(workingFolder(), path)
}

func workingFolder() string {
	folder, _ := os.Getwd()
	folder, _ = filepath.EvalSymlinks(folder) // without it, paths stay relative
	return folder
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
	path := realPath(name)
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

// editable returns the file behind the name in a finding, or else why it must be left alone.
// What is in an archive, a download or stdin was never opened here under that name.
func (d *Draft) editable(name string) (f *file, obstacle string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	f = d.files[realPath(name)]
	info, err := d.Stat(name)
	switch {
	case f == nil || err != nil || !info.Mode().IsRegular() || name == "stdin" || name == "-":
		return nil, "it is in an archive, a download or a pipe"
	case info.Mode().Perm()&0o222 == 0:
		return nil, "it is read-only"
	}
	return f, ""
}
