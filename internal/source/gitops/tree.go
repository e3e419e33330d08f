package gitops

import (
	"path"
	"slices"

	"helm-validate/internal/engine"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/searched"
)

// A tree is a root together with all the targets that it leads to.
type tree struct {
	*deploy.Scope
	candidate
	// selected says how much of each target the user asked to check.
	selected map[*deploy.Target]extent
	// isApplied is set if another tree turned out to apply this one, or to omit it deliberately.
	isApplied bool
	// undeployed is set if the tree is probably not deployed.
	undeployed searched.Undeployed
}

// An extent says how much of a target lies under the path that the user named.
type extent int

const (
	nothing extent = iota
	some
	whole
)

// grow returns a tree for each root of a candidate.
func (d *discovery) grow(c candidate) (trees []*tree) {
	for _, target := range d.build(c) {
		if target.Parent != nil {
			trees[len(trees)-1].Add(target)
			continue
		}
		d.adjustRoot(target)
		trees = append(trees, &tree{Scope: deploy.NewScope(d.Repository, target), candidate: c})
	}
	for _, t := range trees {
		d.reconcile(t.Scope)
		checkRoutes(t.Scope)
		t.selected = d.selectTargets(t)
	}
	if c.form == chart && d.installsOf(c.folder) == nil {
		return plausible(trees)
	}
	return trees
}

// build returns the targets of a candidate, in the order that [deploy.Builder] describes.
func (d *discovery) build(c candidate) []*deploy.Target {
	switch c.form {
	case builderEntry:
		return c.builder.Build(d.Repository, c.key())
	case chart:
		return d.chartRoots(c.folder)
	}
	root := d.NewRoot(c.key())
	root.Files = c.files
	for _, file := range c.files {
		documents, _ := d.Documents(file)
		root.AddDocuments(documents)
	}
	return []*deploy.Target{root}
}

func chartRoot(r *deploy.Repository, folder string) *deploy.Target {
	root := r.NewRoot(path.Join(folder, "Chart.yaml"))
	root.Release = &deploy.Release{Chart: deploy.Chart{Path: folder, At: root.Declared}}
	return root
}

// adjustRoot replaces the encrypted values and Flux variables in a root's objects with placeholders, since the real
// values are filled in before the objects reach the cluster.
func (d *discovery) adjustRoot(root *deploy.Target) {
	root.Decrypt()
	for _, controller := range d.survey.controllers {
		if adjuster, ok := controller.(deploy.RootAdjuster); ok && d.survey.inUse[controller] {
			adjuster.AdjustRoot(root)
		}
	}
}

// reconcile lets the controllers take turns until none adds a target.
func (d *discovery) reconcile(scope *deploy.Scope) {
	scope.Nearby = d.nearby
	scope.NamesInFiles = d.survey.namesOf
	var reconcilers []deploy.Reconciler
	for _, controller := range d.survey.controllers {
		reconcilers = append(reconcilers, controller.Start(scope))
	}
	for before, rendered := 0, 0; before < len(scope.Targets); {
		before = len(scope.Targets)
		for _, reconciler := range reconcilers {
			for ; rendered < len(scope.Targets); rendered++ {
				for _, part := range scope.Targets[rendered].Parts {
					scope.Add(part)
				}
				d.plan.library.addDeclarations(scope, scope.Targets[rendered])
			}
			reconciler.Reconcile()
		}
	}
	for _, reconciler := range reconcilers {
		reconciler.Finish()
	}
}

// isManifest reports whether a file holds Kubernetes objects. In a repository that uses Flux or Argo CD the test is
// strict, since unreferenced YAML there is mostly for other tools, and some of it has a kind too.
func (d *discovery) isManifest(file string) bool {
	required := engine.TwoKeys
	if d.hasControllers {
		required = engine.ThreeKeys
	}
	documents, _ := d.Documents(file)
	if required.HasManifest(documents) {
		return true
	}
	d.notManifests = append(d.notManifests, file)
	d.Forget(file)
	return false
}

// selectTargets picks the targets that lie under the named path or are declared there, and their descendants.
func (d *discovery) selectTargets(t *tree) map[*deploy.Target]extent {
	selected := map[*deploy.Target]extent{}
	excluded := map[*deploy.Target]bool{}
	for _, target := range t.Targets {
		parent, isLocal := target.Parent, target.Folder != ""
		switch {
		case excluded[parent],
			parent != nil && (d.excludesName(target.Declared.File) || isLocal && d.isExcluded(target.Folder)):
			excluded[target] = true
		case isLocal && d.isNamed(target.Folder),
			t.form == builderEntry && t.key() == d.named,
			selected[parent] == whole,
			selected[parent] == some && d.concerns(d.Path(target.Declared.File)):
			selected[target] = whole
		case slices.ContainsFunc(target.Files, d.isNamed):
			selected[target] = some
		}
	}
	return selected
}

// concerns reports whether a file lies under the named path, or is used by an entry that does.
func (d *discovery) concerns(file string) bool { return d.isNamed(file) || d.reached[file] }

// isDeployed reports whether the user selected any target of the tree, and the tree is more than a folder of plain
// manifests.
func (t *tree) isDeployed() bool {
	return len(t.selected) > 0 && (t.form != manifests || len(t.Targets) > 1)
}

// absorb sets isApplied on the earlier trees whose roots this tree applies. earlier is indexed by [candidate.key].
func (t *tree) absorb(earlier map[string][]*tree) {
	applied := map[string]bool{}
	for _, target := range t.Targets[1:] {
		if t.missesChart(target) {
			continue
		}
		for _, file := range append(slices.Clip(target.Files), target.Folder) {
			applied[file] = true
		}
	}
	isMissing := func(file string) bool { return !applied[file] }
	for file := range applied {
		for _, other := range earlier[file] {
			if other.form != manifests || !slices.ContainsFunc(other.files, isMissing) {
				other.isApplied = true
			}
		}
	}
}
