// Package flux makes targets of Flux's Kustomizations and HelmReleases, as its controllers would.
package flux

import (
	"cmp"

	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// IsKustomization tells Flux's Kustomization from kustomize's own.
func IsKustomization(object placed.Value) bool {
	return deploy.IsKind(object, "kustomize.toolkit.fluxcd.io", "Kustomization")
}

// IsRelease recognises a HelmRelease.
func IsRelease(object placed.Value) bool {
	return deploy.IsKind(object, "helm.toolkit.fluxcd.io", "HelmRelease")
}

// A Cluster is the state of the controllers in one scope.
type Cluster struct {
	*deploy.Scope
	ignores *Ignores
	// helm is the major version of the SDK in its helm-controller, once that has been looked for.
	helm int
}

// NewCluster returns one that has done nothing yet.
func NewCluster(scope *deploy.Scope, ignores *Ignores) *Cluster {
	return &Cluster{Scope: scope, ignores: ignores}
}

// referenceIn reads a field that has a kind, a name and perhaps a namespace.
func referenceIn(t *deploy.Target, field placed.Value) deploy.Reference {
	return deploy.Reference{Kind: field.Text("kind"), Name: field.Text("name"), Namespace: cmp.Or(field.Text("namespace"), t.Parent.NamespaceOf(t.Declared))}
}

// withCommonMetadata sets the labels and annotations that a spec has for all its objects.
func withCommonMetadata(object, spec placed.Value) placed.Value {
	for _, field := range []string{"labels", "annotations"} {
		if common := spec.Get("commonMetadata", field); common.Keys() != nil {
			metadata := object.Get("metadata")
			object = object.With("metadata", metadata.With(field, metadata.Get(field).Merge(common)))
		}
	}
	return object
}
