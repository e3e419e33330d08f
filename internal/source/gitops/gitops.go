// Package gitops finds what a repository deploys, through kustomize, Flux and Argo CD, and
// makes jobs of it.
//
// A root is a kustomization or a folder of manifests that nothing else applies. From each
// root, the Kustomizations, HelmReleases and Applications are followed to their targets.
package gitops

import (
	"io/fs"
	"time"

	"helm-validate/internal/engine"
	"helm-validate/internal/finding"
	"helm-validate/internal/source/charts"
	"helm-validate/internal/source/deploy"
	"helm-validate/renderer"
)

// A Request says where to look.
type Request struct {
	// Files may take any name that the machine does, or only valid paths.
	Files fs.FS
	// Name is that of a folder or a file.
	Name string
	// Charts has those that the repository does not hold. It may be nil.
	Charts *charts.Store
	// Timeout limits each render of a chart that may declare targets. The default is a minute.
	Timeout time.Duration
	// Excludes, if set, tells the names that are not to be checked.
	Excludes func(name string) bool
	// Progress, if set, is told of downloads.
	Progress func(status string)
	// Began, if set, is called as a chart is rendered for its declarations, and its result as
	// that work ends, which for an endless template is never.
	Began func() (ended func())
}

// A Plan is all that a request leads to.
type Plan struct {
	// Inputs are to be checked as they would be anywhere: the charts that no release uses,
	// and the request's own file.
	Inputs []engine.Input
	// Excluded are the names that were left out on request.
	Excluded []string
	Notes    []finding.Note
	// CRDs are those that the repository applies.
	CRDs []map[string]any
	// Folder is the name of the repository's top.
	Folder string

	library *library
	units   []*Unit
	// hasFailed is set if a mistake kept some target from being built, and so perhaps others from being found.
	hasFailed bool
}

// Units returns what is to be checked, once the charts for it have been looked for.
func (p *Plan) Units() []*Unit {
	var previous []*Unit
	for _, u := range p.units {
		if u.previous != nil {
			previous = append(previous, u.previous)
		}
	}
	resolveCharts(p.units)
	resolveCharts(previous)
	shareValues(p.units)
	return p.units
}

// shareValues tells the releases of one chart in the repository of each other's values, since a
// fix to the chart reaches them all.
func shareValues(units []*Unit) {
	byChart := map[string][]*Unit{}
	for _, u := range units {
		if u.chart != nil && !u.library.isForeign(u.chart.name) {
			byChart[u.chart.name] = append(byChart[u.chart.name], u)
		}
	}
	for _, releases := range byChart {
		if len(releases) == 1 || releases[0].otherValues != nil {
			continue
		}
		valuesByName := map[string][]renderer.Layer{}
		for _, u := range releases {
			valuesByName["the values of "+u.Name] = u.chart.values()
			u.otherValues = valuesByName
		}
	}
}

// resolveCharts takes the units of one plan.
func resolveCharts(units []*Unit) {
	if len(units) == 0 {
		return
	}
	var targets []*deploy.Target
	for _, u := range units {
		targets = append(targets, u.target)
	}
	units[0].library.prefetch(targets)
	for _, u := range units {
		if u.chart != nil {
			continue
		} else if u.chart = u.library.resolve(u.target); u.chart != nil {
			u.served.addChart(u.chart)
		}
	}
}

// ValuesFiles returns the names of the files that the values of releases are written in.
func (p *Plan) ValuesFiles() (names []string) {
	for _, u := range p.units {
		if u.target.Release == nil {
			continue
		}
		for _, layer := range u.target.Release.Layers {
			if layer.File != nil {
				names = append(names, layer.File.Path)
			}
		}
	}
	return names
}
