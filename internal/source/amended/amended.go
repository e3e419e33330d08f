// Package amended is a file system with some files added, replaced or taken away. Unlike an
// overlay, it shows that in the lists of folders too.
package amended

import (
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"
)

// An FS must not be changed while it is read. It takes the names that its base takes.
type FS struct {
	base fs.FS
	// files has nil for one that is taken away.
	files map[string]*fstest.MapFile
	// folders has the names in each folder that lead to any of the files or the links.
	folders map[string]map[string]bool
	links   map[string]string
}

// New returns a file system that is like its base.
func New(base fs.FS) *FS {
	return &FS{base, map[string]*fstest.MapFile{}, map[string]map[string]bool{}, map[string]string{}}
}

func clean(name string) string { return path.Clean(filepath.ToSlash(name)) }

// Put adds or replaces a file.
func (f *FS) Put(name string, content []byte) {
	f.files[clean(name)] = &fstest.MapFile{Data: content}
	f.list(clean(name))
}

// Remove takes away a file.
func (f *FS) Remove(name string) { f.files[clean(name)] = nil }

// Link shows a folder under another name too. Links must not make a cycle.
func (f *FS) Link(name, folder string) {
	f.links[clean(name)] = clean(folder)
	f.list(clean(name))
}

func (f *FS) list(name string) {
	for ; name != path.Dir(name) && path.Base(name) != ".."; name = path.Dir(name) {
		if f.folders[path.Dir(name)] == nil {
			f.folders[path.Dir(name)] = map[string]bool{}
		}
		f.folders[path.Dir(name)][path.Base(name)] = true
	}
}

// Unlinked returns the name that the base has for a file under a link. Any other name stays.
func (f *FS) Unlinked(name string) string {
	if len(f.links) == 0 {
		return name
	}
	cleaned := clean(name)
	for end := range len(cleaned) + 1 {
		if folder, isLink := f.links[cleaned[:end]]; isLink && (end == len(cleaned) || cleaned[end] == '/') {
			return f.Unlinked(folder + cleaned[end:])
		}
	}
	return name
}

// resolve returns where a file is to be found, and under which name.
func (f *FS) resolve(name string) (fs.FS, string) {
	name = f.Unlinked(name)
	base := path.Base(clean(name))
	if file, isAmended := f.files[clean(name)]; isAmended && file != nil {
		return fstest.MapFS{base: file}, base
	} else if isAmended && f.folders[clean(name)] == nil {
		return fstest.MapFS{}, base
	} else if f.folders[clean(name)] != nil {
		if info, err := fs.Stat(f.base, name); err != nil || !info.IsDir() {
			return fstest.MapFS{base: {Mode: fs.ModeDir}}, base
		}
	}
	return f.base, name
}

// Open implements [fs.FS]. Only [FS.ReadDir] lists what was amended.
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
func (f *FS) ReadDir(name string) ([]fs.DirEntry, error) {
	name = f.Unlinked(name)
	listed, err := fs.ReadDir(f.resolve(name))
	entries := map[string]fs.DirEntry{}
	for _, entry := range listed {
		if _, isAmended := f.files[path.Join(clean(name), entry.Name())]; !isAmended {
			entries[entry.Name()] = entry
		}
	}
	for added := range f.folders[clean(name)] {
		if info, err := f.Stat(path.Join(clean(name), added)); err == nil {
			entries[added] = namedEntry{fs.FileInfoToDirEntry(info), added}
		}
	}
	return slices.SortedFunc(maps.Values(entries), func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) }), err
}

// A namedEntry has the name of a link, and not that of what it leads to.
type namedEntry struct {
	fs.DirEntry
	name string
}

func (e namedEntry) Name() string { return e.name }
