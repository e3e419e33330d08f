package gitops

import (
	"path"
	"slices"

	"helm-validate/internal/applier"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/kustomize"
)

// A coverage is what some trees have settled the fate of.
type coverage struct {
	// files went into a target. The folder of a chart counts as one.
	files map[string]bool
	// What an applier has not taken from a folder that it reads is not deployed. For a subtree
	// that goes for subfolders too, and its readers are kept.
	folders  map[string]bool
	subtrees map[string][]*tree
}

func newCoverage() coverage {
	return coverage{map[string]bool{}, map[string]bool{}, map[string][]*tree{}}
}

func (c coverage) add(t *tree) {
	for _, target := range t.Targets {
		for _, file := range target.Files {
			c.files[file] = true
		}
		if target.Parent == nil || target.Folder == "" {
			continue
		} else if t.IsChart(target.Folder) {
			for _, folder := range withLocalDependencies(t.Repository, target.Folder) {
				c.files[folder] = true
			}
		} else if t.selected[target] == whole {
			c.folders[target.Folder] = true
			for _, folder := range subtreesOf(t, target) {
				c.subtrees[folder] = append(c.subtrees[folder], t)
			}
		}
	}
}

// subtreesOf returns the folders under which a target decides on everything. With Flux, an app
// is switched off by taking it out of the kustomization above it.
func subtreesOf(t *tree, target *deploy.Target) (folders []string) {
	if target.Recursive {
		folders = append(folders, target.Folder)
	}
	for _, file := range target.Files {
		if target.Operation.By == applier.FluxKustomize && kustomize.IsFile(file) && !deploy.Within(t.folder, path.Dir(file)) {
			folders = append(folders, path.Dir(file))
		}
	}
	return folders
}

// omits reports whether a file lies in a folder that is read, and so was left out on
// purpose. One that can be a root by itself is often kept beside what it deploys.
func (c coverage) omits(file string, canBeRoot bool) bool {
	return c.folders[path.Dir(file)] && !canBeRoot || c.inSubtree(file, nil)
}

// inSubtree leaves aside what one tree reads, and those that another has taken in.
func (c coverage) inSubtree(file string, except *tree) bool {
	for file != "." {
		if file = path.Dir(file); slices.ContainsFunc(c.subtrees[file], func(t *tree) bool { return t != except && !t.isApplied }) {
			return true
		}
	}
	return false
}
