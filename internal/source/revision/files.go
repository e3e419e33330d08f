package revision

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing/fstest"

	"helm-validate/internal/base/vfs"
)

// maxLinks stops a loop of symbolic links.
const maxLinks = 40

var errLinkRefused = errors.New("is a symbolic link that is not followed")

// resolve returns where an absolute path led at the revision. followed counts the links on the way so far. Like the
// disk's file system, it refuses a link that leaves its checkout or leads into .git.
func (r *Revision) resolve(file string, followed int) (string, error) {
	file, err := r.resolveFolder(file, followed)
	target, isLink := r.linkAt(file)
	if err != nil || !isLink {
		return file, err
	} else if followed == maxLinks {
		return file, errLinkRefused
	} else if !filepath.IsAbs(target) {
		target = path.Join(path.Dir(file), filepath.ToSlash(target))
	}
	target, err = r.resolve(path.Clean(filepath.ToSlash(target)), followed+1)
	if checkout := vfs.CheckoutOf(path.Dir(file)); checkout.IsGit && !checkout.Contains(target) {
		return target, errLinkRefused
	}
	return target, err
}

// resolveFolder is like resolve, but does not follow a link in the last element.
func (r *Revision) resolveFolder(file string, followed int) (string, error) {
	if isTop(file) {
		return file, nil
	}
	folder, err := r.folders.Do(step{path.Dir(file), followed}, func() (string, error) {
		return r.resolve(path.Dir(file), followed)
	})
	return path.Join(folder, path.Base(file)), err
}

// A step is a folder on the way to a file. It is a cache key, and includes the number of links followed so far, so that
// a loop of links cannot deadlock on its own cache entry.
type step struct {
	folder   string
	followed int
}

// linkAt returns the target that a link had at the revision. The folders above it must be resolved.
func (r *Revision) linkAt(file string) (target string, isLink bool) {
	if c := r.checkoutOf(path.Dir(file)); c != nil && c.changes[file] != nil {
		return c.changes[file].content, c.changes[file].mode == linkMode
	}
	target, err := os.Readlink(file)
	return target, err == nil
}

// earlierFiles resolves links and relative names before each access, since git knows a file by one path only.
type earlierFiles struct{ *Revision }

// locate returns the real path that a name had at the revision.
func (f earlierFiles) locate(name string) (string, error) {
	file, err := f.resolve(f.absolute(name), 0)
	if err != nil {
		return "", &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return file, nil
}

// Open implements [fs.FS].
func (f earlierFiles) Open(name string) (fs.File, error) {
	file, err := f.locate(name)
	if err != nil {
		return nil, err
	}
	return f.content.Open(file)
}

// Stat implements [fs.StatFS].
func (f earlierFiles) Stat(name string) (fs.FileInfo, error) {
	file, _ := f.resolve(f.absolute(name), 0) // as on the disk, only opening a refused link fails
	return f.content.Stat(file)
}

// ReadDir implements [fs.ReadDirFS].
func (f earlierFiles) ReadDir(name string) ([]fs.DirEntry, error) {
	folder, err := f.locate(name)
	if err != nil {
		return nil, err
	}
	c := f.checkoutOf(folder)
	entries, err := f.content.ReadDir(folder)
	if c == nil || !c.differing[folder] {
		return entries, err
	}
	entries = slices.Clone(entries)
	for i, entry := range entries {
		if info, err := f.Lstat(path.Join(folder, entry.Name())); err == nil {
			entries[i] = fs.FileInfoToDirEntry(info)
		}
	}
	return entries, err
}

// Lstat implements [fs.ReadLinkFS].
func (f earlierFiles) Lstat(name string) (fs.FileInfo, error) {
	file, _ := f.resolveFolder(f.absolute(name), 0)
	if target, isLink := f.linkAt(file); isLink {
		return fstest.MapFS{path.Base(file): {Mode: fs.ModeSymlink, Data: []byte(target)}}.Lstat(path.Base(file))
	}
	return f.content.Stat(file)
}

// ReadLink implements [fs.ReadLinkFS].
func (f earlierFiles) ReadLink(name string) (string, error) {
	file, _ := f.resolveFolder(f.absolute(name), 0)
	if target, isLink := f.linkAt(file); isLink {
		return target, nil
	}
	return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrInvalid}
}
