// Package cluster holds what is known about the target cluster, and queries the real cluster if the user has named
// one. It never changes the cluster.
package cluster

import (
	"cmp"
	"maps"
	"slices"

	"helm-validate/internal/base/crdspec"
	"helm-validate/internal/base/referent"
	"helm-validate/validate"
)

// A Source is where a fact comes from. A later constant takes precedence over an earlier one.
type Source int

const (
	// BuiltIn is a default of Kubernetes.
	BuiltIn Source = iota
	// Chart is a chart or another input that contains a CRD.
	Chart
	// Settings is a settings file, a cluster file or an environment variable.
	Settings
	// Live is the cluster's own answer.
	Live
	// Flag is the command line. It overrides the cluster, so that the user can check against a future version.
	Flag
)

// A Fact is a value that describes the cluster, with its source.
type Fact[T any] struct {
	Value  T
	Source Source
}

// Knowledge holds all facts about a cluster. The zero value describes the newest Kubernetes with default settings. The
// With methods return modified copies.
type Knowledge struct {
	Version Fact[validate.KubeVersion]
	// ExtraAPIs are the APIs that the user says are served in addition to the version's defaults.
	ExtraAPIs []string
	// FeatureGates holds the gates that the user or a cluster file sets.
	FeatureGates validate.FeatureGates
	// ProjectReleases holds the versions of the well-known projects, such as Flux, that the cluster runs. See
	// [validate.Options].
	ProjectReleases map[string]string
	// SchemaLocations are where to look for the schema of a custom kind that has no CRD.
	SchemaLocations []string
	// Declared holds the objects that a GitOps repository creates in the cluster and that other objects can refer to by
	// name.
	Declared referent.Set
	// CountFilesWith, if set, counts the files of that repository that contain a name.
	CountFilesWith func(name string) int
	// Client queries the live cluster. It is nil unless the user has allowed that.
	Client *Client

	crds []Fact[map[string]any]
	// savedAPIs is the complete list of APIs from a cluster file.
	savedAPIs []string
}

// WithVersion sets the version, unless the current version comes from a source with higher precedence.
func (k Knowledge) WithVersion(version validate.KubeVersion, source Source) Knowledge {
	// If a flag names the cluster's minor version, prefer the cluster, which also knows the patch level and APIs.
	if source >= k.Version.Source || source == Live && version.String() == k.Version.Value.String() {
		k.Version = Fact[validate.KubeVersion]{version, source}
	}
	return k
}

// WithCRDs adds CustomResourceDefinitions.
func (k Knowledge) WithCRDs(crds []map[string]any, source Source) Knowledge {
	k.crds = slices.Clip(k.crds)
	for _, crd := range crds {
		k.crds = append(k.crds, Fact[map[string]any]{crd, source})
	}
	return k
}

// WithSnapshot adds the facts of a cluster file. The file's version is used only if no other is set, and its list
// of APIs only if the target is that minor version. The user's feature gates override the file's.
func (k Knowledge) WithSnapshot(s *Snapshot) Knowledge {
	version, err := validate.ParseKubeVersion(s.KubeVersion)
	if err == nil && k.Version.Source == BuiltIn {
		k = k.WithVersion(version, Settings)
	}
	gates := s.FeatureGates.Changed(k.Version.Value)
	maps.Copy(gates, k.FeatureGates)
	k.FeatureGates = gates
	crds := s.Of(CRDAPI)
	if len(s.APIs) > 0 && (err != nil || version.String() == k.Version.Value.String()) {
		k.savedAPIs = s.APIs
	} else if k.Client == nil {
		k.ExtraAPIs = slices.Clip(k.ExtraAPIs)
		for _, crd := range crds {
			k.ExtraAPIs = append(k.ExtraAPIs, crdspec.Read(crd).APIs()...)
		}
	}
	return k.WithCRDs(crds, Settings)
}

// CRDs returns the CRDs from all sources that rank at least as high as the given one. If two CRDs in the result define
// the same kind, the later one takes precedence.
func (k Knowledge) CRDs(least Source) (crds []map[string]any) {
	bySource := func(a, b Fact[map[string]any]) int { return cmp.Compare(a.Source, b.Source) }
	for _, fact := range slices.SortedStableFunc(slices.Values(k.crds), bySource) {
		if fact.Source >= least {
			crds = append(crds, fact.Value)
		}
	}
	return crds
}

// APIs returns what a chart finds in .Capabilities.APIVersions. Unless the source is BuiltIn, the list is complete.
func (k Knowledge) APIs() Fact[[]string] {
	if k.Version.Source == Live {
		return Fact[[]string]{slices.Concat(k.Client.APIs, k.ExtraAPIs), Live}
	} else if k.savedAPIs != nil {
		return Fact[[]string]{slices.Concat(k.savedAPIs, k.ExtraAPIs), Settings}
	}
	return Fact[[]string]{slices.Concat(k.Version.Value.APIs(), k.ExtraAPIs), BuiltIn}
}
