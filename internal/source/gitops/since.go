package gitops

import (
	"maps"
	"reflect"
	"slices"

	"helm-validate/internal/applier"
	"helm-validate/internal/base/crdspec"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

// Since removes the units that are the same in an earlier plan, and returns their number. The rest are checked as
// upgrades from their earlier versions. The earlier plan may be nil. changed reports whether a file or a folder
// has changed, and reconfigured whether the configuration for a [Unit.Home] has.
func (p *Plan) Since(earlier *Plan, changed, reconfigured func(name string) bool) (unchanged int) {
	var before []*Unit
	if earlier != nil {
		before = earlier.units
	}
	gone := pair(p.units, before)
	c := comparison{changed: changed, charts: map[string]bool{}, kinds: map[[2]*clusterAPIs]map[string]bool{}}
	all := len(p.units)
	p.units = slices.DeleteFunc(p.units, func(u *Unit) bool { return !c.differs(u) && !reconfigured(u.Home) })
	unchanged = all - len(p.units)
	for _, u := range gone {
		// After a failed build, a missing unit may not really have been removed.
		if isPruned(u.target) && !p.hasFailed {
			emptied := &deploy.Target{
				Name:      u.target.Name,
				Parent:    u.target.Parent,
				Declared:  u.target.Declared,
				Operation: u.target.Operation,
				Helm:      u.target.Helm,
			}
			emptied.Operation.Prune = true
			p.units = append(p.units, &Unit{
				Name:     u.Name + ", which is removed",
				Home:     p.library.Name("."),
				target:   emptied,
				library:  p.library,
				served:   u.served,
				previous: u,
			})
		}
	}
	return unchanged
}

// pair links each unit to its earlier version, and returns the earlier units that no longer exist. It matches by
// root and name first, and then by name alone, since a root may have been moved.
func pair(units, earlier []*Unit) (gone []*Unit) {
	taken := map[*Unit]bool{}
	for _, keyOf := range []func(*Unit) string{
		func(u *Unit) string { return u.target.Root().Name + "\n" + identity(u.target) },
		func(u *Unit) string { return identity(u.target) },
	} {
		byKey := map[string][]*Unit{}
		for _, u := range earlier {
			if !taken[u] {
				byKey[keyOf(u)] = append(byKey[keyOf(u)], u)
			}
		}
		for _, u := range units {
			if same := byKey[keyOf(u)]; u.previous == nil && len(same) == 1 && !taken[same[0]] {
				u.previous, taken[same[0]] = same[0], true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(earlier), func(u *Unit) bool { return taken[u] })
}

// identity returns a key that changes when the controller would uninstall a target and install it again.
func identity(t *deploy.Target) string {
	if t.Operation.By == applier.FluxHelm {
		return t.Name + "\n" + t.Operation.Namespace + "/" + t.Operation.Release
	}
	return t.Name
}

// isPruned reports whether a target's objects are deleted when its declaration is removed.
func isPruned(t *deploy.Target) bool {
	if t.Parent == nil || !t.Parent.Operation.Prune {
		return false
	}
	switch policy := t.Declared.Text("spec", "deletionPolicy"); t.Operation.By {
	case applier.FluxHelm:
		return true
	case applier.FluxKustomize:
		return policy == "Delete" || policy == "WaitForTermination" || policy != "Orphan" && t.Operation.Prune
	case applier.ArgoCD:
		return t.Parent.Declared.Text("kind") == "ApplicationSet" || t.Declared.Items("metadata", "finalizers") != nil
	}
	return false
}

// A comparison decides whether units have changed, and caches the results that units share.
type comparison struct {
	changed func(name string) bool
	// charts records, by path, whether each chart has changed.
	charts map[string]bool
	// kinds holds, for two versions of a cluster, the kinds whose CRDs differ.
	kinds map[[2]*clusterAPIs]map[string]bool
}

func (c comparison) differs(u *Unit) bool {
	if u.previous == nil {
		return true
	}
	now, before := u.target, u.previous.target
	kinds := c.redefined(u.served, u.previous.served)
	return now.Operation != before.Operation || now.Helm != before.Helm ||
		!maps.Equal(u.served.releases, u.previous.served.releases) ||
		!slices.EqualFunc(now.Failures, before.Failures, sameFailure) ||
		slices.ContainsFunc(now.Files, func(file string) bool { return c.changed(u.library.Name(file)) }) ||
		!slices.Equal(now.Files, before.Files) || c.releaseDiffers(u) || now.Release != nil && len(kinds) > 0 ||
		now.Parent != nil && !reflect.DeepEqual(now.Declared.Data, before.Declared.Data) ||
		now.Release == nil && !slices.EqualFunc(now.Objects, before.Objects, func(a, b placed.Value) bool {
			return !kinds[a.Text("kind")] && reflect.DeepEqual(a.Data, b.Data)
		})
}

func sameFailure(a, b *renderer.Failure) bool { return a.Rule == b.Rule && a.Message == b.Message }

func (c comparison) releaseDiffers(u *Unit) bool {
	now, before := u.target.Release, u.previous.target.Release
	if now == nil || before == nil {
		return now != before
	}
	chart := now.Chart.Path
	if _, isKnown := c.charts[chart]; !isKnown && chart != "" {
		isChanged := func(folder string) bool { return c.changed(u.library.Name(folder)) }
		c.charts[chart] = slices.ContainsFunc(withLocalDependencies(u.library.Repository, chart), isChanged)
	}
	return c.charts[chart] || chart != before.Chart.Path || now.Chart.Remote != before.Chart.Remote ||
		!slices.EqualFunc(now.Layers, before.Layers, func(a, b deploy.Layer) bool {
			return (a.File == nil) == (b.File == nil) && (a.File == nil || a.File.Text == b.File.Text)
		})
}

func (c comparison) redefined(now, before *clusterAPIs) map[string]bool {
	key := [2]*clusterAPIs{now, before}
	if c.kinds[key] == nil {
		sums := map[string]uint64{}
		for _, crd := range now.crds {
			sums[crdspec.Read(crd).Kind] += fieldpath.Hash(crd)
		}
		for _, crd := range before.crds {
			sums[crdspec.Read(crd).Kind] -= fieldpath.Hash(crd)
		}
		c.kinds[key] = map[string]bool{}
		for kind, sum := range sums {
			if sum != 0 {
				c.kinds[key][kind] = true
			}
		}
	}
	return c.kinds[key]
}
