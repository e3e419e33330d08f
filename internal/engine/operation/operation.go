// Package operation predicts what a helm install or upgrade does with a set of documents.
//
// [Resolve] reads the release's history and returns a [Plan]. [Plan.Predict] checks the documents
// offline, sends them as dry runs if there is a cluster, and combines the two results.
package operation

import (
	"cmp"

	"helm-validate/internal/applier"
)

// A Verb is what Helm is told to do.
type Verb int

// These are the verbs. Either stands for helm upgrade --install.
const (
	Either Verb = iota
	Install
	Upgrade
)

// An Operation is a Helm command, with the flags that change what it sends.
type Operation struct {
	Release, Namespace string
	Verb               Verb
	// By is the program that sends the objects. It is nil for the helm command.
	By *applier.Applier
	// These are options of appliers other than Helm. Prune deletes the objects that are no longer rendered, Recreate
	// replaces the objects that cannot be updated, and NoValidation accepts partial objects.
	Prune, Recreate, NoValidation bool
	// InPostRenderer is set in a post-renderer, which must be certain before it refuses.
	InPostRenderer bool
	// Real is set if Helm is about to change the cluster. It is not set under helm template.
	Real bool
	// ValuesUnknown is set in a post-renderer that cannot read all the values that Helm was given.
	ValuesUnknown bool

	// These are Helm's flags of the same names.
	ReuseValues, ResetValues, ResetThenReuseValues bool
	TakeOwnership, ForceConflicts, ForceReplace    bool
	NoHooks, SkipCRDs, CreateNamespace             bool
	// ServerSide is "true" or "false". Any other text lets Helm 4 decide.
	ServerSide string

	// NoDryRun allows reading from the cluster, but no dry runs.
	NoDryRun bool
}

// Applier returns the program that sends the objects.
func (o Operation) Applier() *applier.Applier { return cmp.Or(o.By, applier.HelmCLI) }
