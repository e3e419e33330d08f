package vfs

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"testing/fstest"
)

// An Overlay is a file system with some files added, replaced or removed in memory. It accepts the
// names that its base accepts. It is safe for concurrent use, and the zero value is empty.
type Overlay struct {
	// Base supplies all other files. It may be nil.
	Base fs.FS

	mutex sync.RWMutex
	// files maps cleaned names to their content, which is nil for a removed file.
	files map[string]*fstest.MapFile
	// folders maps each folder to the entries that Put and Link have added to it.
	folders map[string]map[string]bool
	// links maps the name of each link to the folder that it points to.
	links map[string]string
}

// InMemory returns a file system that holds one file, and the file's name in it.
func InMemory(name string, content []byte) (fs.FS, string) {
	return single(name, &fstest.MapFile{Data: content, Mode: 0o644})
}

func single(name string, file *fstest.MapFile) (fs.FS, string) {
	name = path.Base(clean(name))
	if name == "." || !fs.ValidPath(name) {
		name = "file"
	}
	return fstest.MapFS{name: file}, name
}

func clean(name string) string { return path.Clean(filepath.ToSlash(name)) }

// change applies an update while it holds the write lock.
func (o *Overlay) change(update func()) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.files == nil {
		o.files = map[string]*fstest.MapFile{}
		o.folders = map[string]map[string]bool{}
		o.links = map[string]string{}
	}
	update()
}

// Add adds or replaces a file without listing it in any folder. Use it for names that are not
// paths, such as oci://host/shop.
func (o *Overlay) Add(name string, content []byte) {
	o.change(func() { o.files[clean(name)] = &fstest.MapFile{Data: content} })
}

// Put adds or replaces a file, and creates the folders above it.
func (o *Overlay) Put(name string, content []byte) {
	o.Add(name, content)
	o.change(func() { o.list(clean(name)) })
}

// Remove hides a file of the base.
func (o *Overlay) Remove(name string) {
	o.change(func() { o.files[clean(name)] = nil })
}

// Link makes a folder available under a second name. Links must not form a cycle.
func (o *Overlay) Link(name, folder string) {
	o.change(func() {
		o.links[clean(name)] = clean(folder)
		o.list(clean(name))
	})
}

// list adds a name to the entries of its folder, that folder to the entries of its parent, and so on.
func (o *Overlay) list(name string) {
	for ; name != path.Dir(name) && path.Base(name) != ".."; name = path.Dir(name) {
		if o.folders[path.Dir(name)] == nil {
			o.folders[path.Dir(name)] = map[string]bool{}
		}
		o.folders[path.Dir(name)][path.Base(name)] = true
	}
}

// Unlinked resolves the links that [Overlay.Link] created, and returns the resulting name.
func (o *Overlay) Unlinked(name string) string {
	o.mutex.RLock()
	defer o.mutex.RUnlock()
	return o.unlinked(name)
}

func (o *Overlay) unlinked(name string) string {
	if len(o.links) == 0 {
		return name
	}
	cleaned := clean(name)
	for end := range len(cleaned) + 1 {
		if folder, isLink := o.links[cleaned[:end]]; isLink && (end == len(cleaned) || cleaned[end] == '/') {
			return o.unlinked(folder + cleaned[end:])
		}
	}
	return name
}

// resolve returns the file system that holds a file, and the file's name in it.
func (o *Overlay) resolve(name string) (fs.FS, string) {
	o.mutex.RLock()
	name = o.unlinked(name)
	file, isChanged := o.files[clean(name)]
	isFolder := o.folders[clean(name)] != nil
	o.mutex.RUnlock()

	switch {
	case file != nil:
		return single(name, file)
	case isFolder && !o.baseHasFolder(name):
		return single(name, &fstest.MapFile{Mode: fs.ModeDir})
	case isChanged && !isFolder, o.Base == nil:
		return fstest.MapFS{}, path.Base(clean(name))
	}
	return o.Base, name
}

func (o *Overlay) baseHasFolder(name string) bool {
	if o.Base == nil {
		return false
	}
	info, err := fs.Stat(o.Base, name)
	return err == nil && info.IsDir()
}

// Open implements [fs.FS]. An open folder lists only the base's entries; use [Overlay.ReadDir].
func (o *Overlay) Open(name string) (fs.File, error) {
	files, name := o.resolve(name)
	return files.Open(name)
}

// Stat implements [fs.StatFS].
func (o *Overlay) Stat(name string) (fs.FileInfo, error) { return fs.Stat(o.resolve(name)) }

// Lstat implements [fs.ReadLinkFS].
func (o *Overlay) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(o.resolve(name)) }

// ReadLink implements [fs.ReadLinkFS].
func (o *Overlay) ReadLink(name string) (string, error) { return fs.ReadLink(o.resolve(name)) }

// ReadDir implements [fs.ReadDirFS].
func (o *Overlay) ReadDir(name string) ([]fs.DirEntry, error) {
	listed, err := fs.ReadDir(o.resolve(name))
	entries := map[string]fs.DirEntry{}

	o.mutex.RLock()
	folder := clean(o.unlinked(name))
	for _, entry := range listed {
		if file, isChanged := o.files[path.Join(folder, entry.Name())]; !isChanged || file != nil {
			entries[entry.Name()] = entry
		}
	}
	added := slices.Collect(maps.Keys(o.folders[folder]))
	o.mutex.RUnlock()

	for _, entry := range added {
		if info, err := o.Stat(path.Join(folder, entry)); err == nil {
			entries[entry] = namedEntry{fs.FileInfoToDirEntry(info), entry}
		}
	}
	byName := func(a, b fs.DirEntry) int { return cmp.Compare(a.Name(), b.Name()) }
	return slices.SortedFunc(maps.Values(entries), byName), err
}

// A namedEntry lists a link under its own name instead of its target's.
type namedEntry struct {
	fs.DirEntry
	name string
}

func (e namedEntry) Name() string { return e.name }
