package gitops

import (
	"reflect"
	"slices"

	"helm-validate/internal/applier"
	"helm-validate/internal/base/crdspec"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

// Since leaves the units that differ from those of an earlier plan, each as an upgrade from
// its earlier self, and returns how many it left out. The earlier plan may be nil. One test
// tells the files and folders that have changed, and the other the homes whose configuration has.
func (p *Plan) Since(earlier *Plan, changed, reconfigured func(name string) bool) (unchanged int) {
	var before []*Unit
	if earlier != nil {
		before = earlier.units
	}
	gone := pair(p.units, before)
	c := comparison{changed: changed, charts: map[string]bool{}, kinds: map[[2]*served]map[string]bool{}}
	all := len(p.units)
	p.units = slices.DeleteFunc(p.units, func(u *Unit) bool { return !c.differs(u) && !reconfigured(u.Home) })
	unchanged = all - len(p.units)
	for _, u := range gone {
		// What has only failed to be built is not gone.
		if isPruned(u.target) && !p.hasFailed {
			emptied := &deploy.Target{Name: u.target.Name, Parent: u.target.Parent, Declared: u.target.Declared, Operation: u.target.Operation, Helm: u.target.Helm}
			emptied.Operation.Prune = true
			p.units = append(p.units, &Unit{Name: u.Name + ", which is removed", Home: p.library.Name("."), target: emptied, library: p.library, served: u.served, previous: u})
		}
	}
	return unchanged
}

// pair gives each unit its previous one, and returns the earlier units that have no successor.
// A root may have been moved, so a name that is unique is enough.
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

// identity changes when the controller would uninstall a target, and install it anew.
func identity(t *deploy.Target) string {
	if t.Operation.By == applier.FluxHelm {
		return t.Name + "\n" + t.Operation.Namespace + "/" + t.Operation.Release
	}
	return t.Name
}

// isPruned reports whether a target's objects are deleted when its declaration goes.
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

// A comparison remembers what many units share.
type comparison struct {
	changed func(name string) bool
	// charts tells, by path, those that have changed.
	charts map[string]bool
	// kinds has those whose CRDs differ between two clusters.
	kinds map[[2]*served]map[string]bool
}

func (c comparison) differs(u *Unit) bool {
	if u.previous == nil {
		return true
	}
	now, before := u.target, u.previous.target
	kinds := c.redefined(u.served, u.previous.served)
	return now.Operation != before.Operation || now.Helm != before.Helm ||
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
		c.charts[chart] = slices.ContainsFunc(withLocalDependencies(u.library.Repository, chart), func(folder string) bool { return c.changed(u.library.Name(folder)) })
	}
	return c.charts[chart] || chart != before.Chart.Path || now.Chart.Remote != before.Chart.Remote ||
		!slices.EqualFunc(now.Layers, before.Layers, func(a, b deploy.Layer) bool {
			return (a.File == nil) == (b.File == nil) && (a.File == nil || a.File.Text == b.File.Text)
		})
}

func (c comparison) redefined(now, before *served) map[string]bool {
	key := [2]*served{now, before}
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
