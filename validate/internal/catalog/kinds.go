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

// Group is "" for the core group.
func (a API) Group() string {
	if group, _, named := strings.Cut(a.Version, "/"); named {
		return group
	}
	return ""
}

// Schema returns nil unless the nearest embedded version stores objects of the API.
func (a API) Schema(minor int) *Schema {
	if r := inForce(kindRows()[a.String()], Nearest(minor)); r != nil && r[0] != "-" {
		return Definition(r[0], minor)
	}
	return nil
}

// ClusterScoped reports whether the API is a built-in one that has no namespaces.
func (a API) ClusterScoped() bool {
	rows := kindRows()[a.String()]
	return len(rows) > 0 && rows[0][3] == "cluster"
}

// A Lifecycle holds minor versions, and 0 for what is not planned.
type Lifecycle struct{ Introduced, Deprecated, Removed int }

// Lifecycle is all zero for an API that Kubernetes never had.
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

// lastDefaultBeta is the last version whose new beta APIs were switched on by default.
const lastDefaultBeta = 23

// Served reports whether a cluster of that version has the API by default.
func (a API) Served(minor int) bool {
	embedded := inForce(kindRows()[a.String()], Nearest(minor)) != nil
	if minor >= Oldest {
		return embedded
	}
	life := a.Lifecycle()
	wasDefault := strings.Contains(a.Version, "beta") && life.Introduced <= lastDefaultBeta && minor < life.Removed
	return (embedded || wasDefault) && life.Introduced <= minor
}

// Replacement returns the served API that has the same kind, if there is one.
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

// Served lists, in order, the APIs that a cluster of that version has by default.
func Served(minor int) []API {
	return slices.DeleteFunc(slices.Clone(allAPIs()), func(a API) bool { return !a.Served(minor) })
}

// BuiltinGroup reports whether a group belongs to Kubernetes itself. The group of a custom
// resource has a dot, so none without one can be anything else.
func BuiltinGroup(group string) bool {
	return !strings.Contains(group, ".") || slices.ContainsFunc(allAPIs(), func(a API) bool { return a.Group() == group })
}
