package vfs

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A Checkout is a git checkout, or a folder that stands in for one.
type Checkout struct {
	// Top is the real path of its top folder.
	Top string
	// IsGit is false for a folder that stands in.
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

// InGitFolder reports whether a path is that of a .git, or passes through one.
func InGitFolder(path string) bool {
	return slices.ContainsFunc(strings.Split(filepath.ToSlash(path), "/"), isGitFolder)
}

// isGitFolder allows for the file systems that ignore case.
func isGitFolder(element string) bool { return strings.EqualFold(element, ".git") }

// CheckoutOf returns the checkout that a folder lies in. A folder that is in none is its own.
func CheckoutOf(folder string) Checkout {
	folder = RealPath(folder)
	if checkout, found := checkoutAround(folder); found {
		return checkout
	}
	return Checkout{Top: folder}
}

// Without git, only the user's command says where a checkout ends. Like the working folder, that
// is the same for the whole process.
var (
	// named is the set of names that [Named] has been given.
	named sync.Map
	// userLinks is the set of links on the way to those, by their real paths.
	userLinks sync.Map
	// standIns has the folders that count as checkouts, by their real paths. The value is false
	// for one that holds the user's home, which gives way to any folder inside it.
	standIns sync.Map
)

// Named records paths that the user has given. It matters only outside git checkouts. There the
// links on the way to such a path are the user's own, and are followed anywhere, and the
// outermost of the named folders stands in for a checkout.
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
			standIns.Store(path, !holdsHome(path))
		}
	}
}

// holdsHome recognises a folder that has the user's private files, and so is no project.
func holdsHome(folder string) bool {
	home, err := os.UserHomeDir()
	return err == nil && within(realFolder(home), folder)
}

// checkoutOfLink returns the checkout that a link must not leave, if there is one.
func checkoutOfLink(link string) (_ Checkout, found bool) {
	checkout, found := checkoutAround(filepath.Dir(link))
	_, isUsers := userLinks.Load(link)
	return checkout, found && (checkout.IsGit || !isUsers)
}

// checkoutAround takes a real path. A submodule counts as a part of the checkout above it.
func checkoutAround(folder string) (checkout Checkout, found bool) {
	for ; ; folder = filepath.Dir(folder) {
		git := filepath.Join(folder, ".git")
		if info, err := os.Lstat(git); err == nil {
			checkout = Checkout{Top: folder, IsGit: true}
			if !info.Mode().IsRegular() || !isSubmodule(git) {
				return checkout, true
			}
		} else if isProject, isStandIn := standIns.Load(folder); isStandIn && !checkout.IsGit {
			if checkout.Top == "" || isProject.(bool) {
				checkout = Checkout{Top: folder}
			}
		}
		if folder == filepath.Dir(folder) {
			return checkout, checkout.Top != ""
		}
	}
}

// isSubmodule tells the .git file of a submodule from that of a worktree.
func isSubmodule(gitFile string) bool {
	content, _ := os.ReadFile(gitFile) // one that cannot be read ends the checkout
	return strings.HasPrefix(string(content), "gitdir: ../") && strings.Contains(string(content), "/modules/")
}
