package revision

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"helm-validate/internal/source/amended"
)

// byRealPath finds a file under the one path that git has for it, however it is named.
type byRealPath struct{ files *amended.FS }

// realPath resolves the links in as much of a name as exists.
func realPath(name string) string {
	if !filepath.IsAbs(name) {
		working, _ := os.Getwd()
		name = working + string(filepath.Separator) + name // Join would undo a link by a .. after it
	}
	name = strings.TrimRight(name, "/")
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return filepath.ToSlash(resolved)
	} else if folder, base := filepath.Split(name); len(folder) > len(filepath.VolumeName(name))+1 {
		return filepath.ToSlash(filepath.Join(realPath(folder[:len(folder)-1]), base))
	}
	return filepath.ToSlash(name)
}

// linkPath is realPath for a link itself.
func linkPath(name string) string {
	return filepath.ToSlash(filepath.Join(realPath(filepath.Dir(name)), filepath.Base(name)))
}

// Open implements [fs.FS].
func (f byRealPath) Open(name string) (fs.File, error) { return f.files.Open(realPath(name)) }

// Stat implements [fs.StatFS].
func (f byRealPath) Stat(name string) (fs.FileInfo, error) { return f.files.Stat(realPath(name)) }

// ReadDir implements [fs.ReadDirFS].
func (f byRealPath) ReadDir(name string) ([]fs.DirEntry, error) {
	return f.files.ReadDir(realPath(name))
}

// Lstat implements [fs.ReadLinkFS].
func (f byRealPath) Lstat(name string) (fs.FileInfo, error) { return f.files.Lstat(linkPath(name)) }

// ReadLink implements [fs.ReadLinkFS].
func (f byRealPath) ReadLink(name string) (string, error) { return f.files.ReadLink(linkPath(name)) }
