package apiserver

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/component-base/featuregate"

	"helm-validate/internal/base/spelling"
)

// A Server is the version and the feature gates of the API server that is emulated.
type Server struct {
	// Minor is the minor version of Kubernetes.
	Minor int
	// gates holds the gates that are not at their defaults, sorted and in the syntax of --feature-gates.
	// It is a string so that a Server can be compared and used as a map key.
	gates string
}

// NewServer returns Kubernetes 1.minor with some feature gates set. It ignores the gates that this version
// does not have or has locked. Enabling a gate also enables those that it depends on, and disabling one
// also disables those that depend on it.
func NewServer(minor int, gates map[string]bool) Server {
	if len(gates) == 0 {
		return Server{Minor: minor}
	}
	specs := gateSpecs(minor)
	wanted := withImplied(gates, specs)
	isDisabled := func(name string) bool {
		spec, exists := specs[name]
		if enabled, isSet := wanted[name]; isSet && exists && !spec.LockToDefault {
			return !enabled
		}
		return !spec.Default
	}
	var changed []string
	for name, spec := range specs {
		enabled := !isDisabled(name) && !slices.ContainsFunc(dependencies()[name], isDisabled)
		if enabled != spec.Default && !spec.LockToDefault {
			changed = append(changed, fmt.Sprintf("%s=%t", name, enabled))
		}
	}
	slices.Sort(changed)
	return Server{minor, strings.Join(changed, ",")}
}

// gateOfStage maps the stages alpha and beta to the special gate that sets all the gates of that stage.
var gateOfStage = map[string]string{string(featuregate.Alpha): "AllAlpha", string(featuregate.Beta): "AllBeta"}

// withImplied returns the gates together with those that AllAlpha and AllBeta set, and those that enabled gates need.
func withImplied(gates map[string]bool, specs map[string]featuregate.FeatureSpec) map[string]bool {
	all := map[string]bool{}
	for name, spec := range specs {
		if enabled, isSet := gates[gateOfStage[string(spec.PreRelease)]]; isSet {
			all[name] = enabled
		}
	}
	for name, enabled := range gates {
		if _, exists := specs[name]; exists && enabled {
			for _, needed := range dependencies()[name] {
				all[needed] = true
			}
		}
	}
	maps.Copy(all, gates)
	return all
}

// Gates returns the feature gates that are not at their defaults.
func (s Server) Gates() map[string]bool {
	gates := map[string]bool{}
	for setting := range strings.SplitSeq(s.gates, ",") {
		if name, value, found := strings.Cut(setting, "="); found {
			gates[name] = value == "true"
		}
	}
	return gates
}

// CheckGateNames returns an error if the Kubernetes code that is linked in does not have one of the feature gates.
func CheckGateNames(gates map[string]bool) error {
	for _, name := range slices.Sorted(maps.Keys(gates)) {
		if knownGates()[name] != nil || name == "AllAlpha" || name == "AllBeta" {
			continue
		}
		if meant := spelling.Nearest(name, slices.Values(gatesByDependency())); meant != "" {
			return fmt.Errorf("unknown feature gate %q; did you mean %s?", name, meant)
		}
		return fmt.Errorf("unknown feature gate %q; if a later Kubernetes has removed it, leave it out", name)
	}
	return nil
}

// CheckLockedGates returns an error if Kubernetes 1.minor has locked one of the feature gates to the
// opposite of the given value.
func CheckLockedGates(minor int, gates map[string]bool) error {
	for _, name := range slices.Sorted(maps.Keys(gates)) {
		if spec := gateSpecs(minor)[name]; spec.LockToDefault && spec.Default != gates[name] {
			return fmt.Errorf("the feature gate %s is always %t in Kubernetes 1.%d", name, spec.Default, minor)
		}
	}
	return nil
}

// knownGates returns the history of each feature gate in the Kubernetes code that is linked in.
var knownGates = sync.OnceValue(func() map[string]featuregate.VersionedSpecs {
	known := map[string]featuregate.VersionedSpecs{}
	for name, history := range feature.DefaultMutableFeatureGate.GetAllVersioned() {
		known[string(name)] = history
	}
	for _, special := range gateOfStage {
		delete(known, special)
	}
	return known
})

// gateSpecs returns the stage and the default of each feature gate that Kubernetes 1.minor has.
func gateSpecs(minor int) map[string]featuregate.FeatureSpec {
	current := version.MajorMinor(1, uint(minor))
	previous := current.SubtractMinor(1)
	specs := map[string]featuregate.FeatureSpec{}
	for name, history := range knownGates() {
		for _, spec := range history {
			isCompatible := spec.MinCompatibilityVersion == nil || previous.AtLeast(spec.MinCompatibilityVersion)
			if current.AtLeast(spec.Version) && isCompatible {
				specs[name] = spec
			}
		}
	}
	return specs
}

// dependencies returns, for each feature gate, all the gates that it depends on directly or indirectly.
var dependencies = sync.OnceValue(func() map[string][]string {
	direct := feature.DefaultMutableFeatureGate.Dependencies()
	all := map[string][]string{}
	for name := range direct {
		for pending := slices.Clone(direct[name]); len(pending) > 0; pending = pending[1:] {
			all[string(name)] = append(all[string(name)], string(pending[0]))
			pending = append(pending, direct[pending[0]]...)
		}
	}
	return all
})

// gatesByDependency returns the names of all feature gates, each after those that it depends on.
var gatesByDependency = sync.OnceValue(func() []string {
	return slices.SortedFunc(maps.Keys(knownGates()), func(a, b string) int {
		return cmp.Or(len(dependencies()[a])-len(dependencies()[b]), strings.Compare(a, b))
	})
})
