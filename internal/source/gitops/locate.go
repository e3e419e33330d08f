package gitops

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"helm-validate/internal/base/vfs"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/kustomize"
)

// locate returns the repository that contains a name, and the name's path in it. The top is that of the git
// checkout. Without git it is the working folder, if that contains the name, and otherwise the named folder.
func locate(files fs.FS, name string, isFolder bool) (_ *deploy.Repository, named string) {
	working, _ := os.Getwd()
	working, _ = filepath.EvalSymlinks(working) // the system resolves ".." from the real path
	return locateFrom(files, working, name, isFolder)
}

// locateFrom is [locate] with a given working folder, which may be "" if the name is absolute.
func locateFrom(files fs.FS, working, name string, isFolder bool) (_ *deploy.Repository, named string) {
	absolute := filepath.Join(working, name)
	if filepath.IsAbs(name) {
		absolute = filepath.Clean(name)
	}
	at := func(top string) (*deploy.Repository, string) {
		location := deploy.Location{Top: top}
		if below, err := filepath.Rel(top, working); !filepath.IsAbs(name) {
			location.Top, _ = filepath.Rel(working, top)
			if err == nil && below != "." && filepath.IsLocal(below) {
				location.Working = filepath.ToSlash(below)
			}
		}
		inner, _ := filepath.Rel(top, absolute)
		repository := &deploy.Repository{Location: location, Files: files, Builds: &deploy.Builds{}}
		repository.URLs = map[string]bool{}
		return repository, filepath.ToSlash(inner)
	}
	holds := func(top string) bool {
		repository, inner := at(top)
		resolved, err := repository.Resolve(".", inner)
		return err == nil && resolved == inner
	}
	folder := absolute
	if !isFolder {
		folder = filepath.Dir(absolute)
	}
	for top := folder; holds(top); top = filepath.Dir(top) {
		if repository, inner := at(top); repository.IsFolder(".git") || repository.IsFile(".git") {
			return repository, inner
		} else if top == filepath.Dir(top) {
			break
		}
	}
	top := folder
	if working != "" && holds(working) {
		top = working
	}
	// Without git nothing marks the top, so move it up until it contains all the bases of the named kustomization.
	if disk := filepath.VolumeName(folder) + string(filepath.Separator); isFolder && holds(disk) {
		if repository, inner := at(disk); kustomize.FileIn(repository, inner) != "" {
			for _, file := range kustomize.Reach(repository, inner) {
				for kustomize.IsFile(file) && !deploy.Within(file, path.Clean("./"+filepath.ToSlash(top[len(disk):]))) {
					top = filepath.Dir(top)
				}
			}
		}
	}
	return at(top)
}

// gitConfig returns the text of the checkout's git configuration, or "" for an unpacked archive. In a linked worktree
// or a submodule, .git is a file that points to the real git folder.
func gitConfig(repository *deploy.Repository) string {
	read := func(name string) string {
		content, _ := vfs.ReadFile(repository.Files, name, vfs.MaxConfig)
		return strings.TrimSpace(string(content))
	}
	follow := func(folder, name string) string {
		if filepath.IsAbs(name) {
			return name
		}
		return path.Join(folder, name)
	}
	store := repository.Name(".git")
	if linked, isLinked := strings.CutPrefix(read(store), "gitdir: "); isLinked {
		store = follow(repository.Name("."), linked)
		store = follow(store, read(path.Join(store, "commondir")))
	}
	return read(path.Join(store, "config"))
}

var remoteURL = regexp.MustCompile(`(?m)^\s*url\s*=\s*(\S+)`)

// matchRemotes records a git remote as one of the repository's own URLs if a Flux or Argo CD source mentions it. If
// none is mentioned, the checkout may be a fork or a mirror, and sources are matched by their paths instead.
func matchRemotes(repository *deploy.Repository, mentioned map[string]bool) {
	for _, remote := range remoteURL.FindAllStringSubmatch(gitConfig(repository), -1) {
		repository.HasRemote = true
		if mentioned[deploy.SameURL(remote[1])] {
			repository.URLs[deploy.SameURL(remote[1])] = true
		}
	}
}
