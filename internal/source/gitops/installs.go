package gitops

import (
	"strings"

	"helm-validate/internal/source/deploy"
	"helm-validate/renderer"
)

// An Install is a release of a local chart that is installed by a script or Terraform, for example, and not by Flux or
// Argo CD. The caller checks the chart itself, and discovery follows the declarations that the chart renders.
type Install struct {
	// Chart is the name of the chart's folder.
	Chart  string
	Values renderer.ValueFlags
	// Release and Namespace may be empty. Label distinguishes the installs of one chart.
	Release, Namespace, Label string
}

// installsOf returns the installs of the chart at a path.
func (d *discovery) installsOf(folder string) (installs []Install) {
	for _, install := range d.Installs {
		if chart, err := d.Resolve(".", d.Path(install.Chart)); err == nil && chart == folder {
			installs = append(installs, install)
		}
	}
	return installs
}

// chartRoots returns a root for each install of a chart or, if it has none, the guessed ones.
func (d *discovery) chartRoots(folder string) (roots []*deploy.Target) {
	installs := d.installsOf(folder)
	if installs == nil {
		return d.guessedRoots(folder)
	}
	for _, install := range installs {
		install.Values.FS = d.Request.Files
		layers, err := install.Values.Layers()
		if err != nil {
			continue // the check of the chart itself reports this
		}
		root := chartRoot(d.Repository, folder)
		root.Name = strings.TrimSpace(root.Name + " " + install.Label)
		root.Release.Given = layers
		root.Operation.Release = install.Release
		root.Operation.Namespace = install.Namespace
		for _, name := range install.Values.Files {
			root.Files = append(root.Files, d.Path(name))
		}
		roots = append(roots, root)
	}
	return roots
}

// isInstalled reports whether a tree starts from one of the request's installs.
func (d *discovery) isInstalled(t *tree) bool {
	return t.form == chart && d.installsOf(t.folder) != nil
}

// markInstalls records in the survey which installed charts may declare targets, and reports whether any does.
func (d *discovery) markInstalls() (found bool) {
	for _, install := range d.Installs {
		folder, err := d.Resolve(".", d.Path(install.Chart))
		if err == nil && newLibrary(d.Repository, d.Request).declares(deploy.Chart{Path: folder}) {
			d.survey.declares[folder], found = true, true
		}
	}
	return found
}
