package catalog

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
)

// An API is a kind in one group and version.
type API struct{ Version, Kind string }

func parseAPI(name string) API { return API{path.Dir(name), path.Base(name)} }

func (a API) String() string { return a.Version + "/" + a.Kind }

// Group returns the API group, which is "" for the core group.
func (a API) Group() string {
	if group, _, named := strings.Cut(a.Version, "/"); named {
		return group
	}
	return ""
}

// Schema returns the API's schema in Kubernetes 1.minor, or in the nearest embedded version. It
// returns nil if that version does not serve the API, or serves it only as a subresource.
func (a API) Schema(minor int) *Schema {
	if r := rowForVersion(kindRows()[a.String()], Nearest(minor)); r != nil && r[0] != "-" {
		return Definition(r[0], minor)
	}
	return nil
}

// ClusterScoped reports whether the API is a built-in kind whose objects do not belong to a namespace.
func (a API) ClusterScoped() bool {
	rows := kindRows()[a.String()]
	return len(rows) > 0 && rows[0][3] == "cluster"
}

// A Lifecycle holds the minor versions of Kubernetes in which an API was introduced, deprecated and removed. A field
// is 0 if the event has not happened.
type Lifecycle struct{ Introduced, Deprecated, Removed int }

// Lifecycle returns the API's lifecycle, which is all zero for an API that Kubernetes never had.
func (a API) Lifecycle() Lifecycle {
	var life Lifecycle
	if rows := lifecycleRows()[a.String()]; rows != nil {
		life = Lifecycle{rows[0].number(0), rows[0].number(1), rows[0].number(2)}
	}
	if rows := kindRows()[a.String()]; rows != nil && rows[0].number(0) > Oldest {
		life.Introduced = rows[0].number(0)
	}
	return life
}

// lastDefaultBeta is the last minor version of Kubernetes whose new beta APIs were enabled by default.
const lastDefaultBeta = 23

// Served reports whether Kubernetes 1.minor serves the API by default.
func (a API) Served(minor int) bool {
	embedded := rowForVersion(kindRows()[a.String()], Nearest(minor)) != nil
	if minor >= Oldest {
		return embedded
	}
	life := a.Lifecycle()
	wasDefault := strings.Contains(a.Version, "beta") && life.Introduced <= lastDefaultBeta && minor < life.Removed
	return (embedded || wasDefault) && life.Introduced <= minor
}

// Replacement returns another API with the same kind that Kubernetes 1.minor serves, if there is one.
func (a API) Replacement(minor int) (API, bool) {
	var best API
	for _, other := range Served(minor) {
		better := best.Kind == "" || other.Group() == a.Group() && !strings.Contains(other.Version, "beta")
		if other.Kind == a.Kind && other != a && better {
			best = other
		}
	}
	return best, best.Kind != ""
}

var allAPIs = sync.OnceValue(func() []API {
	names := slices.AppendSeq(slices.Collect(maps.Keys(kindRows())), maps.Keys(lifecycleRows()))
	slices.Sort(names)
	var apis []API
	for _, name := range slices.Compact(names) {
		apis = append(apis, parseAPI(name))
	}
	return apis
})

// Served returns the sorted APIs that Kubernetes 1.minor serves by default.
func Served(minor int) []API {
	return slices.DeleteFunc(slices.Clone(allAPIs()), func(a API) bool { return !a.Served(minor) })
}

// BuiltinGroup reports whether an API group belongs to Kubernetes itself. That includes every group
// without a dot, because a CRD's group must have one.
func BuiltinGroup(group string) bool {
	return !strings.Contains(group, ".") ||
		slices.ContainsFunc(allAPIs(), func(a API) bool { return a.Group() == group })
}
