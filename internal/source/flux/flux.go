// Package flux turns Flux's Kustomizations and HelmReleases, and the Flux Operator's FluxInstances and
// ResourceSets, into targets, as their controllers would.
package flux

import (
	"cmp"
	"strings"

	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

var (
	kustomizationKind = deploy.Kind{Group: "kustomize.toolkit.fluxcd.io", Name: "Kustomization"}
	releaseKind       = deploy.Kind{Group: "helm.toolkit.fluxcd.io", Name: "HelmRelease"}
)

// A Controller turns the Kustomizations and HelmReleases of one repository into targets.
type Controller struct{ ignores *ignoreFiles }

// Mentions implements [deploy.Controller].
func (*Controller) Mentions(text string) bool {
	return strings.Contains(text, ".toolkit.fluxcd.io/v") || strings.Contains(text, operatorGroup+"/v")
}

// Kinds implements [deploy.Controller].
func (*Controller) Kinds() []deploy.Kind {
	return []deploy.Kind{kustomizationKind, releaseKind, InstanceKind, resourceSetKind}
}

// Start implements [deploy.Controller].
func (c *Controller) Start(scope *deploy.Scope) deploy.Reconciler {
	if c.ignores == nil {
		c.ignores = newIgnores(scope.Repository)
	}
	return &cluster{Scope: scope, ignores: c.ignores, unsetInCRD: map[*renderer.Failure]bool{}}
}

// A cluster holds Flux's state while it processes one [deploy.Scope], which represents one cluster.
type cluster struct {
	*deploy.Scope
	ignores *ignoreFiles
	// seen counts the targets whose objects have been searched for declarations.
	seen int
	// helm caches the result of findHelmController.
	helm *helmController
	// unsetInCRD marks the failures about an unset variable in a CRD.
	unsetInCRD map[*renderer.Failure]bool
	// unsetUses lists the uses of the variables that the repository does not set, if it is compared with a revision.
	unsetUses []unsetUse
}

// Reconcile implements [deploy.Reconciler]. Kustomizations and ResourceSets come first, since they may supply the
// sources and values of HelmReleases.
func (c *cluster) Reconcile() {
	for next := c.seen; next < len(c.Targets); {
		c.kustomize(c.Targets[next:])
		parents := c.Targets[next:]
		next = len(c.Targets)
		for _, parent := range parents {
			for _, t := range c.declare(parent, parent.Objects, resourceSetKind.Matches) {
				c.expand(t)
			}
		}
	}
	parents := c.Targets[c.seen:]
	c.seen = len(c.Targets)
	for _, parent := range parents {
		for _, t := range c.declare(parent, parent.Objects, releaseKind.Matches) {
			c.release(t)
		}
	}
}

// referenceIn reads a field with a kind, a name and an optional namespace, which defaults to that of the object that
// declares the target.
func referenceIn(t *deploy.Target, field placed.Value) deploy.Reference {
	return deploy.Reference{
		Kind:      field.Text("kind"),
		Name:      field.Text("name"),
		Namespace: cmp.Or(field.Text("namespace"), t.Parent.NamespaceOf(t.Declared)),
	}
}

// withCommonMetadata returns an object with the labels and annotations of a spec's commonMetadata.
func withCommonMetadata(object, spec placed.Value) placed.Value {
	for _, field := range []string{"labels", "annotations"} {
		if common := spec.Get("commonMetadata", field); common.Keys() != nil {
			metadata := object.Get("metadata")
			object = object.With("metadata", metadata.With(field, metadata.Get(field).Merge(common)))
		}
	}
	return object
}
