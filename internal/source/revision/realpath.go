package revision

import (
	"io/fs"
	"path/filepath"

	"helm-validate/internal/base/vfs"
)

// byRealPath resolves links and relative names before each access, since git knows a file by one path only.
type byRealPath struct{ files *vfs.Overlay }

// realPath returns the absolute path of a name, with links resolved and forward slashes.
func realPath(name string) string { return filepath.ToSlash(vfs.RealPath(name)) }

// linkPath is like realPath, but does not follow a link in the last element.
func linkPath(name string) string {
	return filepath.ToSlash(filepath.Join(realPath(filepath.Dir(name)), filepath.Base(name)))
}

// Open implements [fs.FS].
func (f byRealPath) Open(name string) (fs.File, error) {
	if err := vfs.CheckLinks(name); err != nil { // the real path has no links left to check
		return nil, err
	}
	return f.files.Open(realPath(name))
}

// Stat implements [fs.StatFS].
func (f byRealPath) Stat(name string) (fs.FileInfo, error) { return f.files.Stat(realPath(name)) }

// ReadDir implements [fs.ReadDirFS].
func (f byRealPath) ReadDir(name string) ([]fs.DirEntry, error) {
	if err := vfs.CheckLinks(name); err != nil {
		return nil, err
	}
	return f.files.ReadDir(realPath(name))
}

// Lstat implements [fs.ReadLinkFS].
func (f byRealPath) Lstat(name string) (fs.FileInfo, error) { return f.files.Lstat(linkPath(name)) }

// ReadLink implements [fs.ReadLinkFS].
func (f byRealPath) ReadLink(name string) (string, error) { return f.files.ReadLink(linkPath(name)) }
