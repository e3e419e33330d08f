package gitops

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"helm-validate/internal/applier"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/charts"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// Flux and Argo CD build a chart's dependencies themselves, so repositories rarely contain them. This file does
// the same in memory.

// A dependency is an entry of the dependencies in Chart.yaml. path is set for a file:// dependency, and remote for any
// other.
type dependency struct {
	entry  placed.Value
	name   string
	path   string
	remote deploy.Remote
	// problem is why a file:// reference could not be resolved.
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
		} else {
			d.remote = deploy.Remote{URL: entry.Text("repository"), Name: d.name, Version: entry.Text("version")}
			d.remote.CachedOnly = r.IsFetched(entry)
			isLocked := i < len(locked) && locked[i].Text("name") == d.name
			if isLocked && charts.Satisfies(locked[i].Text("version"), d.remote.Version) { // else the lock is stale
				d.remote.Version = locked[i].Text("version")
			}
		}
		all = append(all, d)
	}
	return all
}

// missingDependencies returns the dependencies that are not in a chart's charts folder. It matches by chart name,
// not by file name.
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

// withLocalDependencies returns the path of a chart, followed by those of its direct and indirect file:// dependencies.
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

// LocalDependencies returns the folder names of a chart's direct and indirect file:// dependencies.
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

// A vendoring is the outcome of adding a chart's missing dependencies to its charts folder.
type vendoring struct {
	deploy.Target
	isDone bool
}

// A vendorKey is the path of a chart, and the applier that builds its dependencies.
type vendorKey struct {
	chart string
	by    *applier.Applier
}

// vendor adds a chart's missing dependencies to its charts folder, in the library's in-memory files.
func (l *library) vendor(chart string, by *applier.Applier) *vendoring {
	if v := l.vendorings[vendorKey{chart, by}]; v != nil {
		return v
	}
	v := &vendoring{}
	l.vendorings[vendorKey{chart, by}] = v
	missing, placedAlready := missingDependencies(l.Repository, chart), map[string]bool{}
	if by.RunsDependencyBuild && len(missing) > 0 {
		checkLock(l.Repository, &v.Target, chart)
	}
	for _, d := range missing {
		at, name := d.entry.Get("repository"), l.Name(path.Join(chart, "charts", path.Base("/"+d.name)))
		switch key := d.name + " " + d.remote.Version; {
		case placedAlready[key], d.entry.Text("repository") == "": // Helm reports a missing one itself
		case d.problem != nil:
			v.Failf(rule.InvalidBuild, at, "%s %v", at.Text(), d.problem)
		case d.path != "" && !l.IsChart(d.path):
			v.Fail(rule.InvalidBuild, at, at.Text()+" has no Chart.yaml", "")
		case d.path != "" && by.RunsDependencyBuild:
			l.linkAsItIs(v, chart, d, name)
		case d.path != "":
			l.link(v, d, name, by)
		default:
			if archive, found := l.get(&v.Target, l.Name(chart), d.remote, d.entry.Get("name")); found {
				name += "-" + path.Base("/"+archive.Version) + ".tgz"
				l.files.Put(name, archive.Content)
				l.downloaded[name], placedAlready[key] = true, true
			}
		}
	}
	v.isDone = true
	return v
}

// linkAsItIs links a file:// dependency into the charts folder as helm dependency build does, without building its
// dependencies.
func (l *library) linkAsItIs(v *vendoring, chart string, d dependency, name string) {
	for _, metadata := range l.Objects(path.Join(d.path, "Chart.yaml")) {
		if wanted := d.entry.Get("version"); !charts.Satisfies(metadata.Text("version"), wanted.Text()) {
			v.Failf(rule.InvalidBuild, wanted, "the chart %s has the version %s, so helm dependency build fails",
				l.Name(d.path), metadata.Text("version"))
		}
	}
	for _, inner := range missingDependencies(l.Repository, d.path) {
		v.Note("%s is rendered without its dependency %s, since helm dependency build builds only one level",
			l.Name(d.path), inner.name)
	}
	if slices.Contains(withLocalDependencies(l.Repository, d.path), chart) {
		v.Fail(rule.InvalidBuild, d.entry.Get("repository"), "the charts depend on each other in a cycle", "")
	} else if l.Name(d.path) != name {
		l.files.Link(name, l.Name(d.path))
	}
}

// link links a file:// dependency into the charts folder, after adding the dependency's own dependencies.
func (l *library) link(v *vendoring, d dependency, name string, by *applier.Applier) {
	switch inner := l.vendor(d.path, by); {
	case !inner.isDone:
		v.Fail(rule.InvalidBuild, d.entry.Get("repository"), "the charts depend on each other in a cycle", "")
	case inner.Incomplete:
		v.Failures = append(v.Failures, inner.Failures...)
		v.Incomplete = true
	case l.Name(d.path) != name:
		l.files.Link(name, l.Name(d.path))
	}
}
