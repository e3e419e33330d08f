// Package crdspec reads the names and versions of a decoded CustomResourceDefinition.
package crdspec

import (
	"slices"

	"helm-validate/internal/base/fieldpath"
)

// A Spec describes the kind that a CRD defines.
type Spec struct {
	Group, Kind, Plural string
	ClusterScoped       bool
	// Served holds the versions that have served: true.
	Served []Version
}

// A Version is one entry of a CRD's spec.versions.
type Version struct {
	// Name is the version alone, such as v1. APIVersion includes the group, as in example.com/v1.
	Name, APIVersion   string
	Deprecated         bool
	DeprecationWarning string
}

// Read returns the spec of a CRD. Fields that are missing or have the wrong type are left empty.
func Read(crd map[string]any) Spec {
	spec := Spec{
		Group:         fieldpath.As[string](crd, "spec", "group"),
		Kind:          fieldpath.As[string](crd, "spec", "names", "kind"),
		Plural:        fieldpath.As[string](crd, "spec", "names", "plural"),
		ClusterScoped: fieldpath.As[string](crd, "spec", "scope") == "Cluster",
	}
	for _, version := range fieldpath.As[[]any](crd, "spec", "versions") {
		if name := fieldpath.As[string](version, "name"); fieldpath.As[bool](version, "served") {
			spec.Served = append(spec.Served, Version{
				Name:               name,
				APIVersion:         spec.Group + "/" + name,
				Deprecated:         fieldpath.As[bool](version, "deprecated"),
				DeprecationWarning: fieldpath.As[string](version, "deprecationWarning"),
			})
		}
	}
	return spec
}

// Serves reports whether the CRD serves a kind in an API version.
func (s Spec) Serves(apiVersion, kind string) bool {
	return s.Kind == kind && slices.ContainsFunc(s.Served, func(v Version) bool { return v.APIVersion == apiVersion })
}

// APIs returns what the CRD adds to .Capabilities.APIVersions: each group/version and group/version/Kind.
func (s Spec) APIs() (apis []string) {
	for _, version := range s.Served {
		apis = append(apis, version.APIVersion, version.APIVersion+"/"+s.Kind)
	}
	return apis
}

// Build returns a CRD with the spec's names and a single version. subresources may be nil.
func (s Spec) Build(version string, schema any, subresources map[string]any) map[string]any {
	entry := map[string]any{"name": version, "served": true, "storage": true}
	entry["schema"] = map[string]any{"openAPIV3Schema": schema}
	if subresources != nil {
		entry["subresources"] = subresources
	}
	scope := "Namespaced"
	if s.ClusterScoped {
		scope = "Cluster"
	}
	names := map[string]any{"kind": s.Kind, "plural": s.Plural}
	return map[string]any{
		"apiVersion": "apiextensions.k8s.io/v1",
		"kind":       "CustomResourceDefinition",
		"metadata":   map[string]any{"name": s.Plural + "." + s.Group},
		"spec":       map[string]any{"group": s.Group, "scope": scope, "names": names, "versions": []any{entry}},
	}
}
