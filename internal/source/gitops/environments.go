package gitops

import (
	"fmt"
	"path"
	"regexp"
	"slices"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/deploy"
)

// An "app of apps" is a chart that renders Applications. If a script or Terraform installs it, it often has a values
// file for each environment. If nothing says how the chart is installed, it is rendered with each of those files, since
// most of the repository is reached only that way.

var (
	// environmentFile matches names such as values-prod.yaml.
	environmentFile = regexp.MustCompile(`^values[-._].+\.ya?ml$`)
	// sampleFile matches the names of values files that only show what can be set.
	sampleFile = regexp.MustCompile(`example|sample|template|schema`)
)

// guessedRoots returns a root for a chart with its default values, and then one with each environment's values.
func (d *discovery) guessedRoots(folder string) []*deploy.Target {
	roots := []*deploy.Target{chartRoot(d.Repository, folder)}
	d.Walk(folder, func(file string, _ bool) (enter bool) {
		name := path.Base(file)
		if !environmentFile.MatchString(name) || sampleFile.MatchString(name) {
			return false
		}
		// Loading the chart reports a file that cannot be read.
		if values, err := d.File(file); err == nil && !d.excludesName(values.Path) {
			root := chartRoot(d.Repository, folder)
			root.Name += " -f " + name
			root.Files = []string{file}
			root.Release.Layers = []deploy.Layer{deploy.ValuesIn(values)}
			roots = append(roots, root)
		}
		return false
	})
	return roots
}

// isEnvironment reports whether a tree starts from a chart with the values of an environment.
func (t *tree) isEnvironment() bool { return t.form == chart && t.Targets[0].Release.Layers != nil }

// plausible returns the trees of [discovery.guessedRoots] that are worth checking. It leaves out the tree for the
// default values if that tree deploys nothing from this repository, or if it has a failure and the chart has
// environments.
func plausible(trees []*tree) []*tree {
	isLocal := func(target *deploy.Target) bool { return target.Folder != "" }
	defaults := trees[0].Targets[1:]
	if !slices.ContainsFunc(defaults, isLocal) || len(trees) > 1 && slices.ContainsFunc(defaults, hasFailed) {
		trees = trees[1:]
	}
	for _, t := range trees {
		t.downgradeFailures()
	}
	return trees
}

// downgradeFailures turns build errors into warnings for the declarations that a root chart, or a chart below it,
// renders. The root may be installed with more values than it was rendered with.
func (t *tree) downgradeFailures() {
	values := "the default values of its chart"
	if t.isEnvironment() {
		values = t.Targets[0].Name
	}
	for _, target := range t.Targets[1:] {
		for _, failure := range target.Failures {
			declaring, file := target.Parent.Release, failure.Origin.File
			isInChart := declaring != nil && file != nil && deploy.Within(t.Path(file.Path), declaring.Chart.Path)
			if failure.Rule == rule.InvalidBuild && isInChart {
				failure.Rule = rule.UncheckedSource
				failure.Message = fmt.Sprintf("%s was not checked: with %s, %s", target.Name, values, failure.Message)
				failure.Hint = "list the chart with its values under releases in .helm-validate.yaml"
			}
		}
	}
}

// missesChart reports whether a target names a chart that it could not render, because the values of the tree's root
// were guessed. That chart must then be checked by itself.
func (t *tree) missesChart(target *deploy.Target) bool {
	return t.form == chart && target.Release == nil && target.Folder != "" && t.IsChart(target.Folder)
}
