package deploy

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"helm-validate/internal/base/download"
	"helm-validate/internal/source/placed"
)

// This file makes the files of other git repositories available. Each is mounted as a folder at the top of the
// repository, under a name such as <1a2b3c4d>, so that the tools can read it by path like any other folder.

// Sources supplies the files of other git repositories. Its methods return folder names that can be opened in
// [Repository.Files].
type Sources interface {
	// Checkout returns the folder that the user gave for a URL, or "".
	Checkout(url string) string
	// Fetch returns a folder with one revision of a repository. The error is [ErrNotFetched] unless the user
	// has allowed downloads.
	Fetch(url, revision string) (string, error)
	// FetchFile is like Fetch for one file on a web server. The file in that folder is named after the last element of
	// the URL's path.
	FetchFile(url string) (string, error)
}

var (
	// ErrNotFetched means that a source is not available, and downloads are not allowed.
	ErrNotFetched = errors.New("is not fetched")
	// errNamedByFetched is the error for a source that a fetched repository names. Such a source is never downloaded,
	// which keeps a repository that the user has never seen from choosing which hosts are contacted.
	errNamedByFetched = errors.New("a fetched repository names it, so only --source can supply it")
)

// SourceHint tells the user how to have another repository checked.
const SourceHint = "--source URL=DIR names a checkout of it, and --fetch-sources clones it"

// A Mount is another git repository whose files appear as a folder of this one.
type Mount struct {
	// Top is the mounted repository's top folder as a path in this repository, such as <1a2b3c4d>. Name is where that
	// folder is on disk.
	Top, Name string
	// IsFetched is set for a download, which the user cannot edit.
	IsFetched bool
}

// Open returns the files of a source, if the user has named a checkout of it or it can be fetched.
func (r *Repository) Open(s GitSource) (Mount, error) {
	if m, found := r.checkoutOf(s); found {
		return m, nil
	}
	return r.download(s, func() (string, error) { return r.Sources.Fetch(s.URL, s.Revision) })
}

// OpenFile returns the path of a file that a field names by its URL, if it can be fetched.
func (r *Repository) OpenFile(url placed.Value) (string, error) {
	m, err := r.download(GitSource{URL: url.Text(), At: url}, func() (string, error) {
		return r.Sources.FetchFile(url.Text())
	})
	return path.Join(m.Top, path.Base(download.ShownURL(url.Text()))), err
}

// checkoutOf returns the checkout that the user gave for a source. A checkout inside this repository needs no mount.
func (r *Repository) checkoutOf(s GitSource) (_ Mount, found bool) {
	if r.Sources == nil || s.URL == "" || r.Sources.Checkout(s.URL) == "" {
		return Mount{}, false
	}
	m := Mount{Top: mountPoint(SameURL(s.URL)), Name: filepath.ToSlash(r.Sources.Checkout(s.URL))}
	if inner := r.Location.Path(m.Name); fs.ValidPath(inner) {
		m.Top = inner
	} else {
		r.mounts.LoadOrStore(m.Top, m)
	}
	return m, true
}

func (r *Repository) download(s GitSource, fetch func() (name string, err error)) (Mount, error) {
	switch m, isMounted := r.mountAt(s.key()); {
	case isMounted:
		return m, nil
	case r.Sources == nil || s.URL == "" || IsUnknown(s.URL+s.Revision):
		return Mount{}, ErrNotFetched
	case r.IsFetched(s.At):
		return Mount{}, errNamedByFetched
	}
	name, err := fetch()
	if err != nil {
		return Mount{}, err
	}
	// A branch and a tag may resolve to the same folder on disk, so the mount point is derived from that folder.
	m := Mount{Top: mountPoint(name), Name: filepath.ToSlash(name), IsFetched: true}
	r.mounts.Store(m.Top, m)
	r.mounts.Store(s.key(), m)
	return m, nil
}

// key returns the key under which a fetched source's mount can be found by URL and revision.
func (s GitSource) key() string { return mountPoint(s.URL + "\n" + s.Revision) }

func mountPoint(key string) string {
	sum := sha256.Sum256([]byte(key))
	return fmt.Sprintf("<%x>", sum[:8])
}

// mountAt returns the mount that a path lies in.
func (r *Repository) mountAt(file string) (_ Mount, found bool) {
	if !strings.HasPrefix(file, "<") {
		return Mount{}, false
	}
	top, _, _ := strings.Cut(file, "/")
	stored, _ := r.mounts.Load(top)
	m, found := stored.(Mount)
	return m, found
}

// UseMount records that a target uses the mounted repository that contains file. at is the field that names that
// repository.
func (r *Repository) UseMount(t *Target, file string, at placed.Value) {
	if t.Mounts == nil {
		t.Mounts = map[string]placed.Value{}
	}
	t.Mounts[r.TopOf(file)] = at
}

// TopOf returns the top folder of the repository that a path lies in. That is "." except in a mount.
func (r *Repository) TopOf(file string) string {
	m, _ := r.mountAt(file)
	return path.Clean(m.Top)
}

// TopOfSource returns the top folder of a source that [Repository.Find] has found.
func (r *Repository) TopOfSource(s GitSource) string {
	if m, found := r.checkoutOf(s); found {
		return m.Top
	}
	return r.TopOf(s.key())
}

// MountOf returns the mount that contains a file, given the file's name on disk.
func (r *Repository) MountOf(name string) (_ Mount, found bool) {
	var innermost Mount
	for _, stored := range r.mounts.Range {
		if m, _ := stored.(Mount); Within(name, m.Name) && len(m.Name) > len(innermost.Name) {
			innermost = m
		}
	}
	isOwn := fs.ValidPath(r.Location.Path(name)) && !innermost.IsFetched // a checkout may lie above this one
	return innermost, innermost.Name != "" && !isOwn
}

// IsFetched reports whether a value is written in a repository that was downloaded.
func (r *Repository) IsFetched(v placed.Value) bool {
	for range r.mounts.Range { // finding a value's place is slow, so it is done only if there is a mount
		at := v.Spot().Place().Written()
		if at.File == nil {
			return false
		}
		m, _ := r.MountOf(at.File.Path)
		return m.IsFetched
	}
	return false
}

// Name converts a path in the repository or in a mount to the file's name on disk. See [Location].
func (r *Repository) Name(file string) string {
	if m, found := r.mountAt(file); found {
		return path.Join(m.Name, strings.TrimPrefix(file, m.Top))
	}
	return r.Location.Name(file)
}

// Path is the inverse of [Repository.Name]. For a file outside the repository and its mounts, the result fails
// [fs.ValidPath].
func (r *Repository) Path(name string) string {
	if m, found := r.MountOf(name); found {
		return path.Join(m.Top, strings.TrimPrefix(name, m.Name))
	}
	return r.Location.Path(name)
}
