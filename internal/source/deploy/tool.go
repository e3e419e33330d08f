package deploy

import (
	"path"

	"helm-validate/internal/engine/operation"
	"helm-validate/internal/source/placed"
)

// A Builder is a tool that people run on a file of the repository, such as kustomize.
type Builder interface {
	// IsEntry reports whether a file is an entry: a file that the tool can be run on, such as a kustomization.yaml. It
	// is called for every file, so it must be fast.
	IsEntry(r *Repository, file string) bool
	// OwnsFolder reports whether an entry stands for its whole folder, so that the other files there are not deployed
	// unless the entry uses them.
	OwnsFolder() bool
	// Reach returns the paths of the files that an entry uses, starting with its own, without building it.
	// isRoot is false for an entry that only works as a part of another.
	Reach(r *Repository, entry string) (files []string, isRoot bool)
	// Build returns the targets of an entry. Each target without a parent is a root, and is followed by
	// its descendants.
	Build(r *Repository, entry string) []*Target
}

// A Controller is a tool that runs in the cluster and deploys what certain objects declare, such as Flux. Each
// repository needs its own Controller value.
type Controller interface {
	// Mentions reports whether a file's text may hold any object of the controller's APIs.
	Mentions(text string) bool
	// Kinds returns the kinds of the objects that declare targets.
	Kinds() []Kind
	// Start returns the controller's state for one cluster.
	Start(scope *Scope) Reconciler
}

// A RootAdjuster is a [Controller] that changes the objects of every root in a repository that uses it.
type RootAdjuster interface {
	AdjustRoot(root *Target)
}

// A Reconciler holds a controller's state for one scope.
type Reconciler interface {
	// Reconcile looks for declarations in the targets that are new since its last call, and adds a target for each. It
	// is called until no controller adds anything.
	Reconcile()
	// Finish runs the checks that need all targets.
	Finish()
}

// A Kind identifies a type of object in any version of its API group.
type Kind struct{ Group, Name string }

// CRDKind is the kind of a CustomResourceDefinition.
var CRDKind = Kind{Group: "apiextensions.k8s.io", Name: "CustomResourceDefinition"}

// Matches reports whether an object is of this kind.
func (k Kind) Matches(object placed.Value) bool { return IsKind(object, k.Group, k.Name) }

// NewRoot returns an empty root target, which is declared by a file and named after its folder.
func (r *Repository) NewRoot(file string) *Target {
	content, _ := r.File(file) // the build reports a file that cannot be read
	return &Target{
		Name:      r.Name(path.Dir(file)),
		Folder:    path.Dir(file),
		Declared:  placed.Top(content, nil),
		Operation: operation.Operation{Prune: true},
	}
}
