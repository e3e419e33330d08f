package gitops

import (
	"path"
	"slices"

	"helm-validate/internal/applier"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/kustomize"
)

// coverage records which files the trees have applied, and which folders they have read.
type coverage struct {
	// files marks the files that targets use. A chart is recorded by its folder.
	files map[string]bool
	// folders marks the folders that an applier reads. A file there that it does not use is not deployed. subtrees maps
	// each folder that is read with its subfolders to the trees that read it.
	folders  map[string]bool
	subtrees map[string][]*tree
}

func newCoverage() coverage {
	return coverage{map[string]bool{}, map[string]bool{}, map[string][]*tree{}}
}

func (c coverage) add(t *tree) {
	if t.isEnvironment() {
		c.files[t.folder] = true // so that the chart is not checked with its default values too
	}
	for _, target := range t.Targets {
		for _, file := range target.Files {
			c.files[file] = true
		}
		if target.Parent == nil || target.Folder == "" || t.missesChart(target) {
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

// subtreesOf returns the folders in which a target decides what is deployed, subfolders included. With Flux, that
// includes the folder of each kustomization.yaml, because people disable an app by removing its subfolder from that
// file.
func subtreesOf(t *tree, target *deploy.Target) (folders []string) {
	if target.Recursive {
		folders = append(folders, target.Folder)
	}
	for _, file := range target.Files {
		if target.Operation.By == applier.FluxKustomize && kustomize.IsFile(file) &&
			!deploy.Within(t.folder, path.Dir(file)) {
			folders = append(folders, path.Dir(file))
		}
	}
	return folders
}

// omits reports whether an unused file lies in a folder that an applier reads, and so was left out deliberately. If the
// file can be a root, it counts as omitted only inside a subtree (see subtreesOf), since roots are often kept beside
// what they deploy.
func (c coverage) omits(file string, canBeRoot bool) bool {
	return c.folders[path.Dir(file)] && !canBeRoot || c.inSubtree(file, nil)
}

// inSubtree reports whether a file lies in a subtree that some tree reads. It ignores the tree given as except, and
// trees that another tree applies.
func (c coverage) inSubtree(file string, except *tree) bool {
	counts := func(t *tree) bool { return t != except && !t.isApplied }
	for file != "." {
		file = path.Dir(file)
		if slices.ContainsFunc(c.subtrees[file], counts) {
			return true
		}
	}
	return false
}
