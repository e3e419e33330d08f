package gitops

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"helm-validate/internal/applier"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

// A Change says what differs from an earlier revision, besides the files that [Request.Changed] reports.
type Change struct {
	// Earlier holds the files of the revision.
	Earlier fs.FS
	// Former returns the name that a file or a folder had at the revision.
	Former func(name string) string
	// Edited lists the changed files. It is nil if any file was added or deleted.
	Edited []string
	// Reconfigured reports whether the settings for a [Unit.Home] have changed.
	Reconfigured func(folder string) bool
	// Kinds lists the custom kinds whose CRDs have changed.
	Kinds []string
	// NeedsCRDs is set if something outside the plan is checked, and may use any CRD of the repository.
	NeedsCRDs bool
}

// A Difference is the part of a plan that a change affects.
type Difference struct {
	// Now has the units that differ, and Earlier their earlier versions. See [Unit.Earlier].
	Now, Earlier *Plan
	// Unchanged counts the other units.
	Unchanged int
}

// Since compares a plan with the same request at an earlier revision. The request must have [Request.Changed].
func (p *Plan) Since(change Change) Difference {
	if p.discovery == nil {
		return Difference{Now: p, Earlier: &Plan{}}
	}
	earlier := p.discovery.at(change)
	for {
		maps.Copy(earlier.reusable, p.discovery.unaffectedTrees(change.Edited, earlier.Repository))
		c := comparison{Change: change, now: p, changed: p.discovery.Changed}
		before := cmp.Or(earlier.run(), &Plan{})
		units := c.compare(before)
		if !p.discovery.skipping.require(c.neededBuilds(before, units)) {
			now := p.only(units)
			return Difference{Now: now, Earlier: before.only(earlierVersions(units)), Unchanged: len(now.unchanged)}
		}
		*p = *cmp.Or(p.discovery.again().run(), &Plan{discovery: p.discovery})
		earlier = earlier.again()
	}
}

// at returns the same discovery at an earlier revision. The two share the parsed and built results for unchanged files.
func (d *discovery) at(change Change) *discovery {
	request := d.Request
	request.Files, request.Name = change.Earlier, change.Former(d.Request.Name)
	repository := &deploy.Repository{
		Location: d.Location,
		Files:    change.Earlier,
		URLs:     map[string]bool{},
		Builds:   d.Builds,
		Later:    d.Repository,
		Differs:  d.Changed,
	}
	repository.HasSameEntries = change.Edited != nil
	earlier := newDiscovery(request, repository, repository.Path(request.Name))
	earlier.isFile = d.isFile
	earlier.skipping = d.skipping
	earlier.reusable = map[string][]*tree{}
	earlier.survey.add(earlier.named)
	earlier.survey.add(".")
	return earlier
}

// only returns a copy of the plan that has just the given units.
func (p *Plan) only(units []*Unit) *Plan {
	isKept, isAffected, needsCRDs := map[*Unit]bool{}, map[*clusterAPIs]bool{}, map[*clusterAPIs]bool{}
	for _, u := range units {
		isKept[u], isAffected[u.cluster] = true, true
		needsCRDs[u.cluster] = needsCRDs[u.cluster] || len(customKinds(u.target)) > 0
	}
	narrowed := *p
	narrowed.units = units
	narrowed.unchanged = slices.DeleteFunc(slices.Clone(p.units), func(u *Unit) bool { return isKept[u] })
	// The chart of an unchanged release may have a CRD that a changed unit needs. A remote chart is downloaded for that
	// only if a changed manifest has a custom kind.
	narrowed.siblings = slices.DeleteFunc(slices.Clone(narrowed.unchanged), func(u *Unit) bool {
		release := u.target.Release
		return release == nil || !isAffected[u.cluster] || release.Chart.Path == "" && !needsCRDs[u.cluster]
	})
	return &narrowed
}

func earlierVersions(units []*Unit) (earlier []*Unit) {
	for _, u := range units {
		if u.previous != nil {
			earlier = append(earlier, u.previous)
		}
	}
	return earlier
}

// Earlier returns the unit as it was at the revision, or nil if it is new. isUpgrade is false if either version is
// incomplete, since objects would then seem to be added or deleted.
func (u *Unit) Earlier() (_ *Unit, isUpgrade bool) {
	p := u.previous
	return p, p != nil && !u.target.Incomplete && !p.target.Incomplete && len(p.target.Unreadable) == 0
}

// Reads returns the names of the files that the unit is built from, and of the folders of its local charts.
func (u *Unit) Reads() []string { return u.library.reads(u.target) }

// Reads is like [Unit.Reads], for all that the repository deploys.
func (p *Plan) Reads() (names []string) {
	if p.discovery == nil {
		return nil
	}
	for _, t := range p.discovery.trees {
		for _, target := range t.Targets {
			names = append(names, p.library.reads(target)...)
		}
	}
	return names
}

func (l *library) reads(t *deploy.Target) (names []string) {
	files := t.Files
	if t.Release != nil && t.Release.Chart.Path != "" {
		files = slices.Concat(files, withLocalDependencies(l.Repository, t.Release.Chart.Path))
	}
	for _, file := range files {
		names = append(names, l.Name(file))
	}
	return names
}

// A comparison finds the units of a plan that differ from those of an earlier plan.
type comparison struct {
	Change
	now     *Plan
	changed func(name string) bool
}

// compare links the units to their earlier versions, and returns those that differ. It also returns an empty unit for
// each removed unit whose objects the controller would delete.
func (c comparison) compare(earlier *Plan) (changed []*Unit) {
	gone := c.pair(earlier.units)
	names := map[string]bool{}
	for _, u := range c.now.units {
		names[u.target.Name] = true
		if u.previous == nil || c.differs(u) || c.Reconfigured(u.Home) {
			changed = append(changed, u)
		}
	}
	// If the change breaks a build, the units that the build declares only seem to be gone, and their folders only
	// seem to be new roots.
	if slices.ContainsFunc(changed, func(u *Unit) bool { return hasFailed(u.target) && !u.failedBefore() }) {
		return slices.DeleteFunc(changed, func(u *Unit) bool { return u.previous == nil && !c.dependsOnChangedFile(u) })
	}
	for _, u := range gone {
		isReinstalled := u.target.Operation.By == applier.FluxHelm && names[u.target.Name]
		if isReinstalled || isPruned(u.target) {
			changed = append(changed, c.emptied(u))
		}
	}
	return changed
}

// dependsOnChangedFile reports whether a unit, or any target above it, reads a changed file.
func (c comparison) dependsOnChangedFile(u *Unit) bool {
	for t := u.target; t != nil; t = t.Parent {
		if slices.ContainsFunc(u.library.reads(t), c.changed) {
			return true
		}
	}
	return false
}

func hasFailed(t *deploy.Target) bool {
	return len(t.Unreadable) > 0 || slices.ContainsFunc(t.Failures, func(f *renderer.Failure) bool {
		return !f.Warning()
	})
}

func (u *Unit) failedBefore() bool { return u.previous != nil && hasFailed(u.previous.target) }

func (c comparison) emptied(gone *Unit) *Unit {
	was := gone.target
	target := &deploy.Target{
		Name:      was.Name,
		Parent:    was.Parent,
		Declared:  was.Declared,
		Operation: was.Operation,
		Helm:      was.Helm,
	}
	target.Operation.Prune = true
	return &Unit{
		Name:     gone.Name + ", which is removed",
		Home:     c.now.library.Name("."),
		target:   target,
		library:  c.now.library,
		cluster:  gone.cluster,
		previous: gone,
	}
}

// pair links each unit to its earlier version, and returns the earlier units that no longer exist. It matches by
// root and name first, and then by name alone, since a declaration may have moved to another root.
func (c comparison) pair(earlier []*Unit) (gone []*Unit) {
	taken := map[*Unit]bool{}
	for _, u := range c.now.units {
		u.previous = nil
	}
	for _, byRoot := range []bool{true, false} {
		keyOf := func(u *Unit, rootName string) string {
			if u.target.Parent == nil {
				return rootName
			} else if !byRoot {
				return u.target.Name
			}
			return rootName + "\n" + u.target.Name
		}
		byKey := map[string][]*Unit{}
		for _, u := range earlier {
			if key := keyOf(u, u.target.Root().Name); !taken[u] {
				byKey[key] = append(byKey[key], u)
			}
		}
		for _, u := range c.now.units {
			if u.previous != nil {
				continue
			}
			// The units of one root can share a key, as Applications of one name for two clusters do.
			same := byKey[keyOf(u, c.formerName(u.target.Root()))]
			if i := slices.IndexFunc(same, func(other *Unit) bool {
				isIt := len(same) == 1 || byRoot && isDeclaredAlike(u.target, other.target)
				return isIt && !taken[other] && !u.reinstalls(other)
			}); i >= 0 {
				u.previous, taken[same[i]] = same[i], true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(earlier), func(u *Unit) bool { return taken[u] })
}

func isDeclaredAlike(a, b *deploy.Target) bool {
	return a.Declared.File == b.Declared.File && a.Folder == b.Folder &&
		reflect.DeepEqual(a.Declared.Get("spec", "destination").Data, b.Declared.Get("spec", "destination").Data)
}

// formerName returns the name that a root had at the revision. A root is named after its folder or a file in it.
func (c comparison) formerName(root *deploy.Target) string {
	folder := c.now.library.Name(root.Folder)
	if rest, isInFolder := strings.CutPrefix(root.Name, folder); isInFolder {
		return c.Former(folder) + rest
	}
	return root.Name
}

// reinstalls reports whether Flux would uninstall an earlier release to install this one, rather than upgrade it.
func (u *Unit) reinstalls(earlier *Unit) bool {
	now, before := u.target.Operation, earlier.target.Operation
	if now.By != applier.FluxHelm || before.By != applier.FluxHelm {
		return false
	}
	chart, earlierChart := u.chartName(), earlier.chartName()
	return now.Release != before.Release || now.Namespace != before.Namespace ||
		now.StorageNamespace != before.StorageNamespace || chart != earlierChart && chart != "" && earlierChart != ""
}

// chartName returns the name of a unit's chart, or "" if it is not known.
func (u *Unit) chartName() string {
	release := u.target.Release
	if release == nil {
		return ""
	} else if release.Chart.Path == "" {
		return release.Chart.Remote.Name
	}
	for _, metadata := range u.library.Objects(path.Join(release.Chart.Path, "Chart.yaml")) {
		return metadata.Text("name")
	}
	return ""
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

// differs reports whether a unit reads a changed file, or whether its objects, values or options differ from those of
// its earlier version.
func (c comparison) differs(u *Unit) bool {
	now, before := u.target, u.previous.target
	if now == before && len(c.Kinds) == 0 {
		return false
	} else if slices.ContainsFunc(u.Reads(), c.changed) || !slices.Equal(now.Files, before.Files) {
		return true
	}
	isSameObject := func(a, b placed.Value) bool {
		return !slices.Contains(c.Kinds, a.Text("kind")) && reflect.DeepEqual(a.Data, b.Data)
	}
	return !reflect.DeepEqual(now.Operation, before.Operation) || now.Helm != before.Helm ||
		now.Skipped != before.Skipped || !slices.EqualFunc(now.Failures, before.Failures, isSameFailure) ||
		now.Parent != nil && !reflect.DeepEqual(now.Declared.Data, before.Declared.Data) ||
		!isSameRelease(now.Release, before.Release) || now.Release != nil && len(c.Kinds) > 0 ||
		now.Release == nil && !slices.EqualFunc(now.Objects, before.Objects, isSameObject)
}

func isSameFailure(a, b *renderer.Failure) bool { return a.Rule == b.Rule && a.Message == b.Message }

func isSameRelease(a, b *deploy.Release) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Chart.Path == b.Chart.Path && reflect.DeepEqual(a.Chart.Remote, b.Chart.Remote) &&
		slices.EqualFunc(a.Layers, b.Layers, func(a, b deploy.Layer) bool {
			return (a.File == nil) == (b.File == nil) && (a.File == nil || a.File.Text == b.File.Text)
		})
}
