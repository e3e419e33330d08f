// Package overlay lays files that are in memory, such as stdin or a download, over a file system.
package overlay

import (
	"io/fs"
	"sync"
	"testing/fstest"
)

// An FS is safe for concurrent use. The zero value is empty.
type FS struct {
	// Base has all the files that were not added. It may be nil.
	Base  fs.FS
	added sync.Map // of fstest.MapFS, by name
}

// only is what each added file is called inside its own MapFS, which could not take a
// name such as oci://host/shop.
const only = "file"

// Add hides any file of that name in the base. It does not show in the list of a folder.
func (f *FS) Add(name string, content []byte) {
	f.added.Store(name, fstest.MapFS{only: {Data: content}})
}

func (f *FS) resolve(name string) (fs.FS, string) {
	if added, found := f.added.Load(name); found {
		return added.(fstest.MapFS), only
	} else if f.Base == nil {
		return fstest.MapFS{}, name
	}
	return f.Base, name
}

// Open implements [fs.FS].
func (f *FS) Open(name string) (fs.File, error) {
	files, name := f.resolve(name)
	return files.Open(name)
}

// Stat implements [fs.StatFS].
func (f *FS) Stat(name string) (fs.FileInfo, error) { return fs.Stat(f.resolve(name)) }

// Lstat implements [fs.ReadLinkFS].
func (f *FS) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(f.resolve(name)) }

// ReadLink implements [fs.ReadLinkFS].
func (f *FS) ReadLink(name string) (string, error) { return fs.ReadLink(f.resolve(name)) }

// ReadDir implements [fs.ReadDirFS].
func (f *FS) ReadDir(name string) ([]fs.DirEntry, error) { return fs.ReadDir(f.resolve(name)) }
