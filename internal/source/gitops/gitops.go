// Package gitops finds what a repository deploys, and turns that into jobs. The supported tools are listed in tools.go.
//
// A root is something that nothing else in the repository applies, such as an overlay or a folder of manifests.
// From each root, discovery follows declarations (Kustomizations, HelmReleases, Applications) to further targets.
// A root with its targets is a tree, and each target that is checked is a [Unit].
package gitops

import (
	"io/fs"
	"slices"
	"time"

	"helm-validate/internal/engine"
	"helm-validate/internal/finding"
	"helm-validate/internal/source/charts"
	"helm-validate/internal/source/deploy"
)

// A Request says where to look.
type Request struct {
	// Files is the file system to read. It may be one that accepts any operating system path, or a strict [fs.FS].
	Files fs.FS
	// Name is the folder or the file to check.
	Name string
	// Charts supplies remote charts. It may be nil.
	Charts *charts.Store
	// Sources supplies other git repositories. It may be nil.
	Sources deploy.Sources
	// Installs lists the releases of local charts that the user has described, with their values.
	Installs []Install
	// Timeout limits each render of a chart that may declare targets. The default is a minute.
	Timeout time.Duration
	// Environment is the helmfile environment to check. If it is empty, each declared one is checked.
	Environment string
	// Excludes, if set, reports whether the user has excluded a name.
	Excludes func(name string) bool
	// Changed, if set, reports whether a file or a folder differs from an earlier revision. If SkipsUnchanged is
	// set too, builds that read no such file may be skipped, and the plan must be narrowed with [Plan.Since].
	Changed        func(name string) bool
	SkipsUnchanged bool
	// Progress, if set, receives the status of downloads.
	Progress func(status string)
	// Began, if set, is called when discovery starts to render a chart. The function that it returns is called when the
	// render ends. For an endless template it is never called.
	Began func() (ended func())
}

// A Plan is the result of discovery.
type Plan struct {
	// Inputs are checked in the ordinary way, outside any unit. They are the charts that no release uses, and the
	// file that the request names.
	Inputs []engine.Input
	// Excluded are the names that [Request.Excludes] matched.
	Excluded []string
	Notes    []finding.Note
	// CRDs are the CustomResourceDefinitions that the repository applies.
	CRDs []map[string]any
	// Folder is the name of the repository's top folder.
	Folder string

	discovery *discovery
	library   *library
	units     []*Unit
	// unchanged are the units that [Plan.Since] has removed. siblings are the unchanged Helm releases whose CRDs or
	// values the remaining units may need.
	unchanged, siblings []*Unit
	// hasFailed is set if some target failed to build, in which case the targets that it declares may be missing.
	hasFailed bool
}

// Units returns the units, after getting the charts that they need. That may download charts.
func (p *Plan) Units() []*Unit {
	all := slices.Concat(p.units, p.siblings)
	resolveCharts(all)
	shareValues(all)
	return p.units
}

// shareValues gives each release of a local chart the values of the chart's other releases, since a fix to the
// chart must work for all of them.
func shareValues(units []*Unit) {
	byChart := map[string][]*Unit{}
	for _, u := range units {
		if u.chart != nil && !u.library.isDownloaded(u.chart.name) {
			byChart[u.chart.name] = append(byChart[u.chart.name], u)
		}
	}
	for _, releases := range byChart {
		if len(releases) == 1 || releases[0].otherValues != nil {
			continue
		}
		valueSets := engine.ValueSets{}
		for _, u := range releases {
			valueSets.Add("the values of "+u.Name, u.chart.values())
			u.otherValues = valueSets
		}
	}
}

// resolveCharts gets the chart of each unit. The units must be from one plan.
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
		}
		u.chart = u.library.resolve(u.target)
		if u.chart != nil {
			u.cluster.addChart(u.chart)
		}
	}
}

// ValuesFiles returns the names of the files that hold the values of releases.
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
