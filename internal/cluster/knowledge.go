// Package cluster holds what is known of the cluster that a release goes to, and asks the
// cluster itself if the user has named one. It never changes anything there.
package cluster

import (
	"slices"

	"helm-validate/internal/base/crdspec"
	"helm-validate/validate"
)

// A Source is where a fact comes from. Each is more certain than those before it.
type Source int

const (
	// BuiltIn is what holds for Kubernetes by default.
	BuiltIn Source = iota
	// Chart is a CRD that a chart or another input brings along.
	Chart
	// Settings are the user's files and variables.
	Settings
	// Live is the cluster's own answer.
	Live
	// Flag is the command line, where the user may ask about a cluster as it will be.
	Flag
)

// A Fact is something about the cluster, and how it is known.
type Fact[T any] struct {
	Value  T
	Source Source
}

// Knowledge is all that is known of a cluster. The zero value stands for the newest
// Kubernetes as it comes. Its methods return changed copies.
type Knowledge struct {
	Version Fact[validate.KubeVersion]
	// ExtraAPIs are served besides those of the version, on the user's word.
	ExtraAPIs []string
	// SchemaLocations are searched for the kinds that have no CRD.
	SchemaLocations []string
	// Client is nil unless the cluster itself may be asked.
	Client *Client

	crds []Fact[map[string]any]
	// savedAPIs are all that a cluster file says the cluster serves.
	savedAPIs []string
}

// WithVersion keeps the version that is more certain.
func (k Knowledge) WithVersion(version validate.KubeVersion, source Source) Knowledge {
	// The cluster's own answer adds the patch level and the APIs to a flag that agrees with it.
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

// WithSnapshot adds the facts of a cluster file. Its version gives way to any other that is
// stated, and its list of APIs holds only for its own version.
func (k Knowledge) WithSnapshot(s *Snapshot) Knowledge {
	version, err := validate.ParseKubeVersion(s.KubeVersion)
	if err == nil && k.Version.Source == BuiltIn {
		k = k.WithVersion(version, Settings)
	}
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

// CRDs returns those that are at least so certain. Of two for one kind, the later counts.
func (k Knowledge) CRDs(least Source) (crds []map[string]any) {
	for _, fact := range slices.SortedStableFunc(slices.Values(k.crds), func(a, b Fact[map[string]any]) int { return int(a.Source - b.Source) }) {
		if fact.Source >= least {
			crds = append(crds, fact.Value)
		}
	}
	return crds
}

// APIs returns what a chart finds in .Capabilities.APIVersions. Unless its source is
// BuiltIn, the cluster serves nothing else.
func (k Knowledge) APIs() Fact[[]string] {
	if k.Version.Source == Live {
		return Fact[[]string]{slices.Concat(k.Client.APIs, k.ExtraAPIs), Live}
	} else if k.savedAPIs != nil {
		return Fact[[]string]{slices.Concat(k.savedAPIs, k.ExtraAPIs), Settings}
	}
	return Fact[[]string]{slices.Concat(k.Version.Value.APIs(), k.ExtraAPIs), BuiltIn}
}
