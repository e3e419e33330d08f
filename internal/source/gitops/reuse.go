package gitops

import (
	"path"
	"slices"
	"strings"

	"helm-validate/internal/source/deploy"
)

// With --since, discovery runs for two revisions, and again when a skipped build is needed. Most trees are the same
// each time, and are built only once.

// growOnce is like grow, but copies the trees of an earlier run if they are still valid.
func (d *discovery) growOnce(c candidate) (trees []*tree) {
	key := c.folder + "\n" + strings.Join(c.files, "\n")
	earlier, isReusable := d.reusable[key]
	for _, t := range earlier {
		trees = append(trees, &tree{Scope: t.Scope, candidate: c, selected: t.selected})
	}
	if !isReusable {
		trees = d.grow(c)
	}
	d.grown[key] = trees
	return trees
}

// treesWhere returns the trees by candidate, for each candidate that has trees and whose trees all pass a test.
func (d *discovery) treesWhere(passes func(*tree) bool) map[string][]*tree {
	passed := map[string][]*tree{}
	for key, trees := range d.grown {
		if len(trees) > 0 && !slices.ContainsFunc(trees, func(t *tree) bool { return !passes(t) }) {
			passed[key] = trees
		}
	}
	return passed
}

// unaffectedTrees returns the trees that read none of the edited files, and so were the same at the earlier revision.
// It returns none if the dependencies are uncertain: if no target lists an edited file, or if [discovery.nearby] may
// find an object in one.
func (d *discovery) unaffectedTrees(edited []string, earlier *deploy.Repository) map[string][]*tree {
	listed := map[string]bool{}
	unaffected := d.treesWhere(func(t *tree) bool {
		isAffected := false
		for _, target := range t.Targets {
			for _, name := range d.plan.library.reads(target) {
				if d.Changed(name) {
					isAffected, listed[d.Path(name)] = true, true
				}
			}
		}
		return !isAffected
	})
	if len(edited) == 0 || slices.ContainsFunc(edited, func(name string) bool {
		file := d.Path(name)
		for folder := range listed {
			if deploy.Within(file, folder) {
				return d.mayBeNearby(file, earlier)
			}
		}
		return path.Ext(file) != ".md"
	}) {
		return nil
	}
	return unaffected
}

func (d *discovery) mayBeNearby(file string, earlier *deploy.Repository) bool {
	text := d.Text(file) + earlier.Text(file)
	isPlain := slices.ContainsFunc(d.trees, func(t *tree) bool {
		return t.form == manifests && slices.Contains(t.files, file)
	})
	return strings.Contains(text, "source.toolkit.fluxcd.io/") ||
		isPlain && (strings.Contains(text, "ConfigMap") || strings.Contains(text, "Secret"))
}
