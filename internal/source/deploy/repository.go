// Package deploy defines what the deployment tools share: the repository that they read, the targets that they
// produce, and the interfaces that they implement.
package deploy

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"helm-validate/internal/base/once"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

// ErrOutside means that a path or a symbolic link leads out of the repository.
var ErrOutside = errors.New("leaves the repository")

// ErrInGit means that a file is in .git, where CI systems keep their credentials.
var ErrInGit = errors.New("is in .git, which is never deployed")

// maxLinks stops a loop of symbolic links.
const maxLinks = 40

// A Location says where a repository is, and converts between the two ways to identify a file. A path is relative
// to the top of the repository. A name is what the file system and the user call the file.
type Location struct {
	// Top is the name of the top folder.
	Top string
	// Working is the working folder's path in the repository. It is set only if the working folder is below the top,
	// and names are relative to it.
	Working string
}

// Name converts a path in the repository to the name that the file system and the user know.
func (l Location) Name(file string) string {
	if relative, err := filepath.Rel(l.Working, file); l.Working != "" && err == nil {
		return filepath.ToSlash(relative)
	}
	return path.Join(filepath.ToSlash(l.Top), file)
}

// Path is the inverse of [Location.Name]. For a file outside the repository, the result fails [fs.ValidPath].
func (l Location) Path(name string) string {
	if l.Working != "" && !filepath.IsAbs(name) {
		return path.Join(l.Working, filepath.ToSlash(name))
	}
	relative, err := filepath.Rel(l.Top, name)
	if err != nil {
		return ".."
	}
	return filepath.ToSlash(relative)
}

// Within reports whether file is either folder itself or inside it.
func Within(file, folder string) bool {
	return folder == "." || file == folder || strings.HasPrefix(file, folder+"/")
}

// A Repository reads and caches the files under its top folder. It refuses all others.
type Repository struct {
	Location
	Files fs.FS
	// URLs are the URLs known to mean this repository, normalized by [SameURL].
	URLs map[string]bool
	// HasRemote is set if the checkout was cloned, though perhaps from a fork or a mirror.
	HasRemote bool
	// Builds, if set, is the cache that [Remember] uses. Two revisions of a repository can share it.
	Builds *Builds
	// Later, if set, is a later revision of the same repository. Differs reports whether a file has changed between the
	// two. Unchanged files are read from Later's cache.
	Later   *Repository
	Differs func(name string) bool
	// HasSameEntries is set if no file or link was added or removed between this revision and Later. Later's cached
	// folder listings are then used too.
	HasSameEntries bool
	// IsCompared is set if findings are compared with those of another revision. Only then do the tools look for
	// [rule.UnmatchedName].
	IsCompared bool
	// Skips, if set, reports whether a target need not be built. A [Builder] calls it after finding the target's files.
	Skips func(*Target) bool
	// Sources supplies other repositories. It may be nil.
	Sources Sources
	// Render returns the output of a target's release. complete is false if the chart is not available or fails.
	Render func(t *Target) (documents []*renderer.Document, complete bool)

	// mounts holds each [Mount] by its top folder.
	mounts sync.Map
	// assumed holds the URLs that were assumed to mean this repository, because the paths given with them exist here.
	assumed sync.Map

	files     once.PerKey[string, *renderer.File]
	documents once.PerKey[string, []*renderer.Document]
	objects   once.PerKey[string, []placed.Value]
	values    once.PerKey[string, []placed.Value]
	links     once.PerKey[string, string]
	resolved  once.PerKey[string, string]
	entries   once.PerKey[string, []fs.DirEntry]
	modes     once.PerKey[string, fs.FileMode]
}

// Resolve returns the path of a reference that is relative to a folder, with all links resolved.
func (r *Repository) Resolve(folder, reference string) (string, error) {
	file := path.Join(folder, reference)
	if path.IsAbs(reference) || folder != "." && r.TopOf(file) != r.TopOf(folder) {
		return "", ErrOutside
	}
	owner := r.layoutOf(file)
	return owner.resolved.Do(file, func() (string, error) { return owner.followLinks(file) })
}

// followLinks returns a path with all links resolved.
func (r *Repository) followLinks(file string) (string, error) {
	top, resolved, rest := r.TopOf(file), ".", strings.Split(file, "/")
	for followed := 0; len(rest) > 0; {
		next := path.Join(resolved, rest[0])
		rest = rest[1:]
		if !fs.ValidPath(next) || r.TopOf(next) != top {
			return "", ErrOutside
		}
		target, err := r.links.Do(next, func() (string, error) { return r.readLink(next) })
		switch {
		case err != nil && !fs.ValidPath(path.Join(next, path.Join(rest...))):
			return "", ErrOutside
		case err != nil:
			return "", err
		case target == "":
			resolved = next
		case filepath.IsAbs(target):
			return "", ErrOutside
		case followed == maxLinks:
			return "", errors.New("is a loop of symbolic links")
		default:
			rest = append(strings.Split(filepath.ToSlash(target), "/"), rest...)
			followed++
		}
	}
	return resolved, nil
}

// readLink returns the target of a link, or "" if the file is not a link.
func (r *Repository) readLink(file string) (string, error) {
	info, err := fs.Lstat(r.Files, r.Name(file))
	if errors.Is(err, fs.ErrPermission) {
		return "", errors.New("may not be read")
	} else if err != nil {
		return "", ErrMissing
	} else if info.Mode()&fs.ModeSymlink == 0 || file == r.TopOf(file) {
		return "", nil
	}
	return fs.ReadLink(r.Files, r.Name(file))
}

// ErrMissing means that a path does not exist.
var ErrMissing = errors.New("does not exist")

func (r *Repository) mode(file string) (fs.FileMode, bool) {
	r = r.layoutOf(file)
	mode, err := r.modes.Do(file, func() (fs.FileMode, error) {
		if _, err := r.Resolve(".", file); err != nil {
			return 0, err
		}
		info, err := fs.Stat(r.Files, r.Name(file))
		if err != nil {
			return 0, err
		}
		return info.Mode(), nil
	})
	return mode, err == nil
}

// IsFolder reports whether a path is a folder.
func (r *Repository) IsFolder(file string) bool {
	mode, exists := r.mode(file)
	return exists && mode.IsDir()
}

// IsFile reports whether there is a regular file at a path.
func (r *Repository) IsFile(file string) bool {
	mode, exists := r.mode(file)
	return exists && mode.IsRegular()
}

// IsChart reports whether a folder has a Chart.yaml.
func (r *Repository) IsChart(folder string) bool { return r.IsFile(path.Join(folder, "Chart.yaml")) }

// Bytes returns the raw content of a file, without caching it.
func (r *Repository) Bytes(file string) ([]byte, error) {
	if resolved, err := r.Resolve(".", file); err != nil {
		return nil, fmt.Errorf("%s %w", r.Name(file), err)
	} else if vfs.InGitFolder(resolved) {
		return nil, fmt.Errorf("%s %w", r.Name(file), ErrInGit)
	} else if !r.IsFile(file) {
		return nil, fmt.Errorf("%s is not a file", r.Name(file))
	}
	return vfs.ReadFile(r.Files, r.Name(file), vfs.MaxManifests)
}

// layoutOf returns the repository whose caches say whether a path is a file, a folder or a link. That is r.Later if the
// two revisions have the same entries, and otherwise r.
func (r *Repository) layoutOf(file string) *Repository {
	if r.HasSameEntries && r.TopOf(file) == "." {
		return r.Later
	}
	return r
}

func (r *Repository) isAsLater(file string) bool {
	return r.Later != nil && r.TopOf(file) == "." && !r.Differs(r.Name(file)) // each revision has its own mounts
}

// File returns the text of a file.
func (r *Repository) File(file string) (*renderer.File, error) {
	if r.isAsLater(file) {
		return r.Later.File(file)
	}
	return r.files.Do(file, func() (*renderer.File, error) {
		content, err := r.Bytes(file)
		return textfile.New(r.Name(file), string(content)), err
	})
}

// Text returns the text of a file, or "" if it cannot be read.
func (r *Repository) Text(file string) string {
	content, _ := r.File(file)
	return content.Text
}

// Documents returns the YAML documents of a file, including those that do not parse.
func (r *Repository) Documents(file string) ([]*renderer.Document, error) {
	if r.isAsLater(file) {
		return r.Later.Documents(file)
	}
	return r.documents.Do(file, func() ([]*renderer.Document, error) {
		content, err := r.File(file)
		return renderer.ReadManifests(content), err
	})
}

// Objects returns the documents of a file that parse.
func (r *Repository) Objects(file string) []placed.Value {
	return r.objects.Get(file, func() (objects []placed.Value) {
		documents, _ := r.Documents(file) // a file that cannot be read has none
		for _, d := range documents {
			if !d.Broken() {
				objects = append(objects, placed.Of(d))
			}
		}
		return objects
	})
}

// Values is like [Repository.Objects], but also returns the documents that are lists, such as a JSON patch.
func (r *Repository) Values(file string) []placed.Value {
	content, _ := r.File(file) // a file that cannot be read is empty
	return r.values.Get(file, func() []placed.Value { return placed.Read(content) })
}

// Forget removes a file from the caches, to free memory.
func (r *Repository) Forget(file string) {
	r.files.Forget(file)
	r.documents.Forget(file)
	r.objects.Forget(file)
}

// Walk visits everything under a folder, in lexical order. It enters a subfolder if visit returns true, and never
// follows a link.
func (r *Repository) Walk(folder string, visit func(file string, isFolder bool) (enter bool)) {
	owner := r.layoutOf(folder)
	entries, _ := owner.entries.Do(folder, func() ([]fs.DirEntry, error) { // an unreadable folder deploys nothing
		return fs.ReadDir(owner.Files, owner.Name(folder))
	})
	for _, entry := range entries {
		file := path.Join(folder, entry.Name())
		if entry.Name() != ".git" && entry.Name() != "node_modules" && visit(file, entry.IsDir()) && entry.IsDir() {
			r.Walk(file, visit)
		}
	}
}
