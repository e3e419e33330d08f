package kustomize

import (
	"path"

	"helm-validate/internal/source/deploy"
)

// Builder finds and builds the kustomizations of a repository.
type Builder struct{}

// IsEntry implements [deploy.Builder].
func (Builder) IsEntry(r *deploy.Repository, file string) bool {
	return IsFile(file) && FileIn(r, path.Dir(file)) == file
}

// OwnsFolder implements [deploy.Builder].
func (Builder) OwnsFolder() bool { return true }

// Reach implements [deploy.Builder]. A component is not a root.
func (Builder) Reach(r *deploy.Repository, entry string) (files []string, isRoot bool) {
	objects := r.Objects(entry)
	return Reach(r, path.Dir(entry)), len(objects) == 0 || objects[0].Text("kind") != "Component"
}

// Build implements [deploy.Builder].
func (Builder) Build(r *deploy.Repository, entry string) []*deploy.Target {
	root := r.NewRoot(entry)
	Build(root, Request{Repository: r, Folder: root.Folder})
	return []*deploy.Target{root}
}
