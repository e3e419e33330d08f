// Package revision shows the files of git checkouts as they were at an earlier revision.
package revision

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"helm-validate/internal/base/once"
	"helm-validate/internal/base/vfs"
)

// A Revision is an earlier state of the files. Each checkout and each submodule is compared with git when a file in
// it is first asked for.
type Revision struct {
	// Files shows the disk with each changed file and link restored to its state at the revision. Files that git does
	// not track, such as a chart's downloaded dependencies, keep their current content.
	Files fs.FS
	// Note says which commit was taken, if that is not the one that the user named. Otherwise it is "".
	Note string
	// HasMergeBase is false if the checkout and the reference have no known commit in common.
	HasMergeBase bool

	reference string
	// working is the real path of the working folder. All paths below are absolute, with forward slashes.
	working string
	// content holds the earlier content of the changed files.
	content *vfs.Overlay
	// checkouts maps a folder to the checkout that contains it, which is nil outside git.
	checkouts once.PerKey[string, *checkout]
	// folders caches each folder's real path at the revision, and realFolders its real path now. changed caches the
	// results of Changed.
	folders     once.PerKey[step, string]
	realFolders once.PerKey[string, string]
	changed     once.PerKey[string, bool]

	mutex    sync.Mutex
	compared []*checkout
}

// Open compares the checkout that contains a folder, including its uncommitted changes, with the commit at which it
// branched from a reference.
func Open(files fs.FS, folder, reference string) (*Revision, error) {
	top, err := git(folder, "", "rev-parse", "--show-toplevel")
	if errors.Is(err, exec.ErrNotFound) {
		return nil, errors.New("git is not installed")
	} else if err != nil {
		return nil, fmt.Errorf("%s is not in a git checkout that can be read: %w", folder, err)
	}
	top = filepath.ToSlash(vfs.RealPath(strings.TrimSuffix(top, "\n")))
	r := &Revision{
		reference: reference,
		working:   filepath.ToSlash(vfs.RealPath(".")),
		content:   &vfs.Overlay{Base: files},
	}
	r.Files = earlierFiles{r}
	c, err := r.checkouts.Do(top, func() (*checkout, error) { return r.open(top) })
	if err != nil {
		return nil, err
	}
	r.Note, r.HasMergeBase = c.note, c.hasMergeBase
	return r, nil
}

// open compares the checkout at top with git. A submodule is compared with the commit that its parent recorded.
func (r *Revision) open(top string) (*checkout, error) {
	c := &checkout{top: top}
	if parent := r.parentOf(top); parent != nil {
		c.commit = parent.submoduleCommit(top)
	}
	if c.commit == "" {
		if err := c.findMergeBase(r.reference); err != nil {
			return nil, err
		}
	}
	if err := c.compare(r.content); err != nil {
		return nil, err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.compared = append(r.compared, c)
	return c, nil
}

// checkoutOf returns the checkout that contains a real path. It returns nil if there is none, or if git cannot show
// it at the revision.
func (r *Revision) checkoutOf(folder string) *checkout {
	c, _ := r.checkouts.Do(folder, func() (*checkout, error) {
		if _, err := os.Lstat(path.Join(folder, ".git")); err == nil {
			return r.open(folder)
		}
		return r.parentOf(folder), nil
	})
	return c
}

func (r *Revision) parentOf(folder string) *checkout {
	if isTop(folder) {
		return nil
	}
	return r.checkoutOf(path.Dir(folder))
}

func isTop(folder string) bool { return filepath.Dir(folder) == filepath.Clean(folder) }

func (r *Revision) absolute(name string) string {
	if filepath.IsAbs(name) {
		return path.Clean(filepath.ToSlash(name))
	}
	return path.Join(r.working, filepath.ToSlash(name))
}

// Tracks reports whether a file or a folder is in a checkout that could be compared with the revision.
func (r *Revision) Tracks(name string) bool { return r.checkoutOf(r.realPath(name)) != nil }

// Ignores reports whether git ignores a file or a folder, which then never counts as changed.
func (r *Revision) Ignores(name string) bool {
	file := r.realPath(name)
	c := r.checkoutOf(file)
	return c != nil && c.ignores(file)
}

// realPath returns the absolute path of a name in the current files, with links resolved.
func (r *Revision) realPath(name string) string {
	if info, err := os.Lstat(name); err == nil && !info.Mode().IsRegular() {
		return filepath.ToSlash(vfs.RealPath(name))
	}
	parent := filepath.Dir(name)
	folder := r.realFolders.Get(parent, func() string { return filepath.ToSlash(vfs.RealPath(parent)) })
	return path.Join(folder, filepath.Base(name))
}

// Changed reports whether a file, or anything under a folder, differs from the revision. A link has changed if it
// leads elsewhere, or to something that has changed.
func (r *Revision) Changed(name string) bool {
	return r.changed.Get(name, func() bool { return r.differs(name, map[string]bool{}) })
}

func (r *Revision) differs(name string, visited map[string]bool) (differs bool) {
	now := r.realPath(name)
	before, _ := r.resolve(r.absolute(name), 0)
	if c := r.checkoutOf(now); now != before || c != nil && c.differing[now] {
		return true
	} else if info, err := os.Stat(now); err != nil || !info.IsDir() || visited[now] || vfs.CheckLinks(name) != nil {
		return false
	}
	visited[now] = true
	_ = filepath.WalkDir(now, func(inner string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.Type() == fs.ModeSymlink:
			differs = r.differs(inner, visited)
		case entry.Name() == ".git":
			c := r.checkoutOf(path.Dir(filepath.ToSlash(inner)))
			if differs = c != nil && len(c.changes) > 0; !differs && entry.IsDir() {
				return fs.SkipDir
			}
		}
		if differs {
			return fs.SkipAll
		}
		return nil
	})
	return differs
}

// Changes returns the names of the files under a folder that were added, edited or deleted, in lexical order. A link
// or a submodule that has changed counts as a file.
func (r *Revision) Changes(folder string) (names []string) {
	top := r.realPath(folder)
	r.checkoutOf(top)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, c := range r.compared {
		for file := range c.changes {
			if inner, isUnder := strings.CutPrefix(file+"/", top+"/"); isUnder {
				names = append(names, path.Join(filepath.ToSlash(folder), inner))
			}
		}
	}
	slices.Sort(names)
	return names
}

// Former returns the name that a file or a folder had at the revision. That is the name itself, unless it was moved.
func (r *Revision) Former(name string) string {
	now := r.realPath(name)
	c := r.checkoutOf(now)
	if _, err := fs.Stat(r.Files, name); err == nil || c == nil || name == "" {
		return name
	}
	// A folder's former name is the folder that most of its files were moved from.
	votes := map[string]int{}
	for to, from := range c.moved {
		if inner, isUnder := strings.CutPrefix(to+"/", now+"/"); isUnder && strings.HasSuffix(from+"/", "/"+inner) {
			votes[path.Clean(strings.TrimSuffix(from+"/", inner))]++
		}
	}
	if len(votes) == 0 {
		return name
	}
	former := slices.MaxFunc(slices.Sorted(maps.Keys(votes)), func(a, b string) int {
		return cmp.Compare(votes[a], votes[b])
	})
	if relative, err := filepath.Rel(r.working, former); err == nil && !filepath.IsAbs(name) {
		return filepath.ToSlash(relative)
	}
	return former
}
