package gitops

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/charts"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// Flux and Argo CD build the dependencies of a chart themselves, so a repository seldom has them.

// A dependency is an entry of a chart's list. It has a path, a remote or neither.
type dependency struct {
	entry  placed.Value
	name   string
	path   string
	remote deploy.Remote
	// problem is why a file:// reference has no path.
	problem error
}

func dependencies(r *deploy.Repository, chart string) (all []dependency) {
	listIn := func(names ...string) (entries []placed.Value) {
		for _, name := range names {
			for _, document := range r.Objects(path.Join(chart, name)) {
				entries = append(entries, document.Items("dependencies")...)
			}
		}
		return entries
	}
	entries := listIn("Chart.yaml", "requirements.yaml")
	if len(entries) == 0 {
		return nil
	}
	locked := listIn("Chart.lock", "requirements.lock")
	for i, entry := range entries {
		d := dependency{entry: entry, name: entry.Text("name")}
		if local, isLocal := strings.CutPrefix(entry.Text("repository"), "file://"); isLocal {
			d.path, d.problem = r.Resolve(chart, local)
		} else if d.remote = (deploy.Remote{URL: entry.Text("repository"), Name: d.name, Version: entry.Text("version")}); i < len(locked) && locked[i].Text("name") == d.name {
			if charts.Satisfies(locked[i].Text("version"), d.remote.Version) { // else the lock is stale
				d.remote.Version = locked[i].Text("version")
			}
		}
		all = append(all, d)
	}
	return all
}

// missingDependencies returns those that the charts folder lacks, under whichever name.
func missingDependencies(r *deploy.Repository, chart string) []dependency {
	all := dependencies(r, chart)
	if len(all) == 0 {
		return nil
	}
	present := map[string]bool{}
	entries, _ := fs.ReadDir(r.Files, r.Name(path.Join(chart, "charts")))
	for _, entry := range entries {
		file := path.Join(chart, "charts", entry.Name())
		if archive, err := r.Bytes(file); err == nil {
			name, _, _ := charts.Identify(archive)
			present[name] = true
		}
		for _, metadata := range r.Objects(path.Join(file, "Chart.yaml")) {
			present[metadata.Text("name")] = true
		}
	}
	return slices.DeleteFunc(all, func(d dependency) bool { return present[d.name] })
}

// withLocalDependencies returns the path of a chart, and those of all that it takes from the repository.
func withLocalDependencies(r *deploy.Repository, chart string) []string {
	folders := []string{chart}
	for i := 0; i < len(folders); i++ {
		for _, d := range dependencies(r, folders[i]) {
			if d.path != "" && !slices.Contains(folders, d.path) {
				folders = append(folders, d.path)
			}
		}
	}
	return folders
}

// LocalDependencies returns the names of the folders that a chart takes dependencies from.
func LocalDependencies(files fs.FS, chart string) (names []string) {
	if info, err := fs.Stat(files, chart); err != nil || !info.IsDir() {
		return nil
	}
	repository, folder := locate(files, chart, true)
	for _, dependency := range withLocalDependencies(repository, folder)[1:] {
		names = append(names, repository.Name(dependency))
	}
	return names
}

// A vendoring is the outcome of putting a chart's dependencies in place.
type vendoring struct {
	deploy.Target
	isDone bool
}

// vendor fills the charts folder of a chart in the library's files.
func (l *library) vendor(chart string) *vendoring {
	if v := l.vendorings[chart]; v != nil {
		return v
	}
	v := &vendoring{}
	l.vendorings[chart] = v
	placedAlready := map[string]bool{}
	for _, d := range missingDependencies(l.Repository, chart) {
		at, name := d.entry.Get("repository"), l.Name(path.Join(chart, "charts", path.Base("/"+d.name)))
		switch key := d.name + " " + d.remote.Version; {
		case placedAlready[key], d.entry.Text("repository") == "": // for which Helm has its own words
		case d.problem != nil:
			v.Fail(rule.InvalidBuild, at, fmt.Sprintf("%s %v", at.Text(), d.problem), "")
		case d.path != "":
			l.link(v, d, name)
		default:
			if archive, found := l.get(&v.Target, l.Name(chart), d.remote, d.entry.Get("name")); found {
				name += "-" + path.Base("/"+archive.Version) + ".tgz"
				l.files.Put(name, archive.Content)
				l.foreign[name], placedAlready[key] = true, true
			}
		}
	}
	v.isDone = true
	return v
}

func (l *library) link(v *vendoring, d dependency, name string) {
	switch inner := l.vendor(d.path); {
	case !inner.isDone:
		v.Fail(rule.InvalidBuild, d.entry.Get("repository"), "the charts depend on each other in a cycle", "")
	case inner.Incomplete:
		v.Failures, v.Incomplete = append(v.Failures, inner.Failures...), true
	case !l.IsChart(d.path):
		v.Fail(rule.InvalidBuild, d.entry.Get("repository"), d.entry.Text("repository")+" has no Chart.yaml", "")
	case l.Name(d.path) != name:
		l.files.Link(name, l.Name(d.path))
	}
}
