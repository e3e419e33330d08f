// Package operation foretells what a helm install or upgrade does with a set of documents.
package operation

import (
	"cmp"
	"context"

	"helm-validate/internal/cluster"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
	"helm-validate/validate"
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
	// Gate is set in a post-renderer, which must be certain before it refuses.
	Gate bool
	// Real is set if Helm is about to carry it out, as it is not for helm template.
	Real bool

	// These are Helm's flags of the same names.
	ReuseValues, ResetValues, ResetThenReuseValues bool
	TakeOwnership, ForceConflicts, ForceReplace    bool
	NoHooks, SkipCRDs, CreateNamespace             bool
	// ServerSide is true or false. Anything else leaves it to Helm 4.
	ServerSide string

	// NoDryRun lets a cluster be read, and nothing be tried on it.
	NoDryRun bool
}

// A Plan is an operation, with what the release's history makes of it.
type Plan struct {
	Operation
	// Both are set if it cannot be told which it will be.
	Install, Upgrade bool
	// Applies is set if Helm uses server-side apply.
	Applies   bool
	Installed []*renderer.Document
}

// Resolve takes what the user says is installed, or else asks the cluster, if there is a client.
func Resolve(_ context.Context, o Operation, helm int, client *cluster.Client, installed []*renderer.Document) (Plan, error) {
	p := Plan{Operation: o, Installed: installed, Install: o.Verb != Upgrade, Upgrade: o.Gate && o.Verb != Install || installed != nil}
	if installed == nil && client != nil {
		manifest, deployed, err := client.Manifest(cmp.Or(o.Release, "release-name"), o.Namespace)
		if err != nil {
			return Plan{}, err
		}
		p.Installed, p.Upgrade = renderer.ReadManifests(&renderer.File{Text: manifest}), p.Upgrade || deployed
	}
	p.Applies = helm == 4 && (o.ServerSide == "true" || o.ServerSide != "false" && (!o.Gate || o.Verb == Install))
	return p, nil
}

// Foretell judges documents as the operation will meet them. The release may be nil.
func (p Plan) Foretell(_ context.Context, known cluster.Knowledge, checker judge.Checker, output renderer.Output, release *renderer.Release) (judge.Result, error) {
	if release != nil {
		known = known.WithCRDs(judge.CRDs(release.CRDs()), cluster.Chart)
	}
	checker.Validator = checker.Validator.WithCRDs(append(known.CRDs(cluster.Chart), judge.CRDs(output.Documents)...)...)
	checker.Installed, checker.MayExist = map[validate.Identity]map[string]any{}, p.Gate && p.Upgrade
	for _, d := range p.Installed {
		checker.Installed[checker.Validator.Identify(d.Object())] = d.Object()
	}
	result, err := checker.Output(output)
	if err == nil && p.Gate {
		err = p.spareUncertain(result.Problems, output.Documents, known)
	}
	return result, err
}
