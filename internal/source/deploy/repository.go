// Package deploy has what kustomize, Flux and Argo CD share: the repository that they read,
// and the targets that they make of it.
package deploy

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"helm-validate/internal/base/once"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

// ErrOutside is for a path, or a symbolic link, that leads out of the repository.
var ErrOutside = errors.New("leaves the repository")

// ErrInGit is for a file in .git, where CI systems keep their credentials.
var ErrInGit = errors.New("is in .git, which is never deployed")

// mostLinks ends a loop of symbolic links.
const mostLinks = 40

// A Location says where a repository is. A path starts at its top, and a name is what the
// file system and the user call the same file.
type Location struct {
	// Top is the name of the top folder.
	Top string
	// Working is the path of the folder at which names start, if that is below the top.
	Working string
}

// Name turns a path into a name.
func (l Location) Name(file string) string {
	if relative, err := filepath.Rel(l.Working, file); l.Working != "" && err == nil {
		return filepath.ToSlash(relative)
	}
	return path.Join(filepath.ToSlash(l.Top), file)
}

// Path turns a name into a path. It is not [fs.ValidPath] for a file outside.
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

// Within reports whether a path is a folder's own, or lies under it.
func Within(file, folder string) bool {
	return folder == "." || file == folder || strings.HasPrefix(file, folder+"/")
}

// A Repository reads each file once, and none outside its top.
type Repository struct {
	Location
	Files fs.FS
	// URLs are known to name this repository, in the form of [SameURL].
	URLs map[string]bool
	// HasRemote is set if the checkout was cloned, though perhaps from a fork or a mirror.
	HasRemote bool

	files     once.PerKey[string, *renderer.File]
	documents once.PerKey[string, []*renderer.Document]
	objects   once.PerKey[string, []placed.Value]
	links     once.PerKey[string, string]
}

// Resolve returns the path of what a reference names, from a folder and through any link.
func (r *Repository) Resolve(folder, reference string) (string, error) {
	if path.IsAbs(reference) {
		return "", ErrOutside
	}
	resolved, rest := ".", strings.Split(path.Join(folder, reference), "/")
	for followed := 0; len(rest) > 0; {
		next := path.Join(resolved, rest[0])
		if rest = rest[1:]; !fs.ValidPath(next) {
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
		case followed == mostLinks:
			return "", errors.New("is a loop of symbolic links")
		default:
			rest, followed = append(strings.Split(filepath.ToSlash(target), "/"), rest...), followed+1
		}
	}
	return resolved, nil
}

// readLink returns "" for what is no link.
func (r *Repository) readLink(file string) (string, error) {
	info, err := fs.Lstat(r.Files, r.Name(file))
	if errors.Is(err, fs.ErrPermission) {
		return "", errors.New("may not be read")
	} else if err != nil {
		return "", ErrMissing
	} else if info.Mode()&fs.ModeSymlink == 0 || file == "." {
		return "", nil
	}
	return fs.ReadLink(r.Files, r.Name(file))
}

// ErrMissing is for a path at which there is nothing.
var ErrMissing = errors.New("does not exist")

func (r *Repository) mode(file string) (fs.FileMode, bool) {
	if _, err := r.Resolve(".", file); err != nil {
		return 0, false
	}
	info, err := fs.Stat(r.Files, r.Name(file))
	if err != nil {
		return 0, false
	}
	return info.Mode(), true
}

// IsFolder reports whether there is one at a path.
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

// Bytes returns a file as it is saved.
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

// File returns the text of a file.
func (r *Repository) File(file string) (*renderer.File, error) {
	return r.files.Do(file, func() (*renderer.File, error) {
		content, err := r.Bytes(file)
		return renderer.NewFile(r.Name(file), string(content)), err
	})
}

// Text is empty for a file that cannot be read.
func (r *Repository) Text(file string) string {
	content, _ := r.File(file)
	return content.Text
}

// Documents returns those of a file, the broken ones too.
func (r *Repository) Documents(file string) ([]*renderer.Document, error) {
	return r.documents.Do(file, func() ([]*renderer.Document, error) {
		content, err := r.File(file)
		return renderer.ReadManifests(content), err
	})
}

// Objects returns those documents of a file that can be read.
func (r *Repository) Objects(file string) []placed.Value {
	objects, _ := r.objects.Do(file, func() (objects []placed.Value, _ error) {
		documents, err := r.Documents(file)
		for _, d := range documents {
			if !d.Broken() {
				objects = append(objects, placed.Of(d))
			}
		}
		return objects, err
	})
	return objects
}

// Forget lets go of a file's text, and of what was decoded from it.
func (r *Repository) Forget(file string) {
	r.files.Forget(file)
	r.documents.Forget(file)
	r.objects.Forget(file)
}

// Walk visits all that is under a folder, in the order of the names. It enters a folder if
// the visitor returns true, and never through a link.
func (r *Repository) Walk(folder string, visit func(file string, isFolder bool) (enter bool)) {
	entries, _ := fs.ReadDir(r.Files, r.Name(folder)) // a folder that cannot be read has nothing to deploy
	for _, entry := range entries {
		if file := path.Join(folder, entry.Name()); entry.Name() != ".git" && entry.Name() != "node_modules" && visit(file, entry.IsDir()) && entry.IsDir() {
			r.Walk(file, visit)
		}
	}
}
