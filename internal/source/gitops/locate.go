package gitops

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"

	"helm-validate/internal/base/vfs"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/kustomize"
)

// locate returns the repository that holds a name, and the name's path in it. The top is that
// of the git checkout. Without one it is the working folder, or else the named one.
func locate(files fs.FS, name string, isFolder bool) (_ *deploy.Repository, named string) {
	working, _ := os.Getwd()
	working, _ = filepath.EvalSymlinks(working) // where .. leads is the system's business
	return locateFrom(files, working, name, isFolder)
}

// locateFrom takes the working folder, which for an absolute name may be "".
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
		return &deploy.Repository{Location: location, Files: files}, filepath.ToSlash(inner)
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
	// A kustomization may have its bases above it, and nothing says where the repository ends.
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

var remoteURL = regexp.MustCompile(`(?m)^\s*url\s*=\s*(\S+)`)

// matchRemotes takes a remote of the checkout for the repository's own URL if some source has it.
// Otherwise the checkout may be that of a fork or a mirror, and only paths can tell.
func matchRemotes(repository *deploy.Repository, mentioned map[string]bool) {
	// A worktree or an unpacked archive has no such file.
	config, _ := vfs.ReadFile(repository.Files, repository.Name(".git/config"), vfs.MaxConfig)
	for _, remote := range remoteURL.FindAllStringSubmatch(string(config), -1) {
		if repository.HasRemote = true; mentioned[deploy.SameURL(remote[1])] {
			if repository.URLs == nil {
				repository.URLs = map[string]bool{}
			}
			repository.URLs[deploy.SameURL(remote[1])] = true
		}
	}
}
