// Package operation foretells what a helm install or upgrade does with a set of documents.
package operation

import (
	"cmp"

	"helm-validate/internal/applier"
)

// A Verb is what Helm is told to do.
type Verb int

// Either is helm upgrade --install.
const (
	Either Verb = iota
	Install
	Upgrade
)

// An Operation is a command of Helm's, with the flags that change what it sends.
type Operation struct {
	Release, Namespace string
	Verb               Verb
	// By is nil for the helm command.
	By *applier.Applier
	// These are for an applier other than Helm. Prune is set if it deletes what is no longer
	// there, Recreate if it makes anew what it cannot update, and NoValidation if it takes
	// parts of objects.
	Prune, Recreate, NoValidation bool
	// InPostRenderer is set in a post-renderer, which must be certain before it refuses.
	InPostRenderer bool
	// Real is set if Helm is about to carry it out, as it is not for helm template.
	Real bool
	// ValuesUnknown is set in a post-renderer that cannot read all the values that Helm was given.
	ValuesUnknown bool

	// These are Helm's flags of the same names.
	ReuseValues, ResetValues, ResetThenReuseValues bool
	TakeOwnership, ForceConflicts, ForceReplace    bool
	NoHooks, SkipCRDs, CreateNamespace             bool
	// ServerSide is true or false. Anything else leaves it to Helm 4.
	ServerSide string

	// NoDryRun lets a cluster be read, and nothing be tried on it.
	NoDryRun bool
}

// Applier returns the program that sends the objects.
func (o Operation) Applier() *applier.Applier { return cmp.Or(o.By, applier.HelmCLI) }
