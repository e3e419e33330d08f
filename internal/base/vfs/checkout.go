package vfs

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A Checkout is a git checkout or, outside git, a folder that the user named.
type Checkout struct {
	// Top is the real path of its top folder.
	Top string
	// IsGit is false for a folder outside git.
	IsGit bool
}

func (c Checkout) String() string {
	if c.IsGit {
		return "the checkout"
	}
	return "the folder " + c.Top
}

// Contains reports whether a name leads to a place inside the checkout, and not into its .git.
func (c Checkout) Contains(name string) bool {
	inner, err := filepath.Rel(c.Top, RealPath(name))
	return err == nil && filepath.IsLocal(inner) && !InGitFolder(inner)
}

// InGitFolder reports whether any element of a path is .git.
func InGitFolder(path string) bool {
	return slices.ContainsFunc(strings.Split(filepath.ToSlash(path), "/"), isGitFolder)
}

// isGitFolder reports whether a path element is .git. It ignores case, as some file systems do.
func isGitFolder(element string) bool { return strings.EqualFold(element, ".git") }

// CheckoutOf returns the checkout that contains a folder, or the folder itself if there is none.
func CheckoutOf(folder string) Checkout {
	folder = RealPath(folder)
	if checkout, found := checkoutAround(folder); found {
		return checkout
	}
	return Checkout{Top: folder}
}

// Outside git, the paths on the command line decide which folder counts as the checkout. These variables are global
// because those paths, like the working folder, are the same for the whole process.
var (
	// named is the set of names that [Named] has been given.
	named sync.Map
	// userLinks is the set of the real paths of the links that those names pass through.
	userLinks sync.Map
	// namedFolders has the real path of each folder among those names. The value is false if the folder contains
	// the user's home folder. Such a folder is too broad to be a project, so a named folder inside it counts as
	// the checkout instead.
	namedFolders sync.Map
)

// Named records paths that the user has given. This matters only outside git checkouts. There, the links that
// such a path passes through are trusted, and the outermost named folder counts as the checkout.
func Named(names ...string) {
	for _, name := range names {
		if _, isKnown := named.LoadOrStore(name, true); isKnown || name == "" {
			continue
		}
		r := resolver{}
		path := absolute(r.resolve(".", name))
		for _, link := range r.links {
			userLinks.Store(link, true)
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			namedFolders.Store(path, !holdsHome(path))
		}
	}
}

// holdsHome reports whether a folder contains the user's home folder.
func holdsHome(folder string) bool {
	home, err := os.UserHomeDir()
	return err == nil && Within(realFolder(home), folder)
}

// checkoutOfLink returns the checkout that a link must not leave, if there is one.
func checkoutOfLink(link string) (_ Checkout, found bool) {
	checkout, found := checkoutAround(filepath.Dir(link))
	_, isUsers := userLinks.Load(link)
	return checkout, found && (checkout.IsGit || !isUsers)
}

// checkoutAround returns the checkout that contains a real path. A submodule belongs to its parent checkout.
func checkoutAround(folder string) (checkout Checkout, found bool) {
	for ; ; folder = filepath.Dir(folder) {
		git := filepath.Join(folder, ".git")
		if info, err := os.Lstat(git); err == nil {
			checkout = Checkout{Top: folder, IsGit: true}
			if !info.Mode().IsRegular() || !isSubmodule(git) {
				return checkout, true
			}
		} else if isProject, isNamed := namedFolders.Load(folder); isNamed && !checkout.IsGit {
			if checkout.Top == "" || isProject.(bool) {
				checkout = Checkout{Top: folder}
			}
		}
		if folder == filepath.Dir(folder) {
			return checkout, checkout.Top != ""
		}
	}
}

// isSubmodule reports whether a .git file belongs to a submodule, rather than to a worktree.
func isSubmodule(gitFile string) bool {
	content, _ := os.ReadFile(gitFile) // an unreadable file is not treated as a submodule's
	return strings.HasPrefix(string(content), "gitdir: ../") && strings.Contains(string(content), "/modules/")
}

// Within reports whether a path is a folder itself, or lies under it. It compares only the names.
func Within(path, folder string) bool {
	inner, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(inner)
}
