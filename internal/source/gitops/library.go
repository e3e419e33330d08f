package gitops

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"helm-validate/internal/base/download"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/engine"
	"helm-validate/internal/finding"
	"helm-validate/internal/source/charts"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

// downloadsAtOnce stays below the number of parallel requests that registries allow one client.
const downloadsAtOnce = 8

// A library supplies the charts of a repository to the engine, prepared as Flux and Argo CD would prepare them: remote
// charts as archives, and local charts with their dependencies in place.
type library struct {
	*deploy.Repository
	request Request
	// files are the repository's files, plus the vendored dependencies and the remote charts.
	files *vfs.Overlay
	cache engine.Cache

	// vendorings and declaring cache the results of vendor and declares, by the chart's path.
	vendorings map[vendorKey]*vendoring
	declaring  map[string]bool
	resolved   map[*deploy.Target]*readyChart
	// downloaded marks the names of the archives that were downloaded.
	downloaded map[string]bool
	// unfetched marks the charts whose download failed.
	unfetched map[string]bool
	// countFilesWith counts the repository's files that contain a name.
	countFilesWith func(name string) int
}

func newLibrary(repository *deploy.Repository, request Request) *library {
	return &library{
		Repository:     repository,
		request:        request,
		countFilesWith: nameCounter(repository),
		files:          &vfs.Overlay{Base: repository.Files},
		vendorings:     map[vendorKey]*vendoring{},
		declaring:      map[string]bool{},
		resolved:       map[*deploy.Target]*readyChart{},
		downloaded:     map[string]bool{},
		unfetched:      map[string]bool{},
	}
}

// A readyChart is a chart that is available in the library's files, with the values of one release.
type readyChart struct {
	// name is the chart's name in the library's files.
	name   string
	layers []deploy.Layer
}

// prefetch gets the remote charts and dependencies of some targets in parallel.
func (l *library) prefetch(targets []*deploy.Target) {
	var wanted []deploy.Remote
	known, visited := map[deploy.Remote]bool{}, map[string]bool{}
	want := func(remote deploy.Remote) {
		if !known[remote] {
			known[remote] = true
			wanted = append(wanted, remote)
		}
	}
	for _, t := range targets {
		if t.Release == nil || visited[t.Release.Chart.Path] {
			continue
		} else if t.Release.Chart.Path == "" {
			want(t.Release.Chart.Remote)
			continue
		}
		visited[t.Release.Chart.Path] = true
		for _, folder := range withLocalDependencies(l.Repository, t.Release.Chart.Path) {
			for _, d := range missingDependencies(l.Repository, folder) {
				if d.remote.URL != "" {
					want(d.remote)
				}
			}
		}
	}
	var done atomic.Int64
	parallel.MapN(downloadsAtOnce, wanted, func(remote deploy.Remote) error {
		_, err := l.request.Charts.Get(remote) // the store caches the result
		if count := done.Add(1); l.request.Progress != nil {
			l.request.Progress(fmt.Sprintf("getting charts (%d of %d)", count, len(wanted)))
		}
		return err
	})
}

// resolve returns the chart of a target's release. It returns nil if there is no release, or if the chart is not
// available, in which case it records a failure on the target.
func (l *library) resolve(t *deploy.Target) *readyChart {
	ready, isResolved := l.resolved[t]
	if isResolved || t.Release == nil {
		return ready
	}
	if chart := t.Release.Chart; chart.Path == "" {
		ready = l.resolveRemote(t)
	} else if v := l.vendor(chart.Path, t.Operation.Applier()); v.Incomplete {
		t.Failures = append(t.Failures, v.Failures...)
		t.Incomplete = true
	} else {
		ready = &readyChart{l.Name(chart.Path), t.Release.Layers}
		t.Notes = append(t.Notes, v.Notes...)
	}
	l.resolved[t] = ready
	return ready
}

func (l *library) resolveRemote(t *deploy.Target) *readyChart {
	chart := t.Release.Chart
	archive, found := l.get(t, t.Name, chart.Remote, chart.At)
	if !found {
		// Invalid YAML in the values can be reported even without the chart.
		_, err := renderer.Merge((&readyChart{layers: t.Release.Layers}).values(), cmp.Or(t.Helm, 3))
		if failure, is := errors.AsType[*renderer.Failure](err); is {
			t.Failures = append(t.Failures, failure)
		}
		return nil
	}
	ready := &readyChart{name: download.ShownURL(chart.Remote.URL) + "/" + chart.Remote.Name + "@" + archive.Version}
	l.files.Add(ready.name, archive.Content)
	l.downloaded[ready.name] = true
	for _, layer := range expandGlobs(t.Release.Layers, archive.Content) {
		name := layer.InChart.Text()
		if name == "" {
			ready.layers = append(ready.layers, layer)
			continue
		}
		content, found := charts.File(archive.Content, strings.TrimLeft(name, "/"))
		if !found && !layer.Optional {
			t.Failf(rule.InvalidBuild, layer.InChart, "the chart %s has no file %s", chart.Remote.Name, name)
			return nil
		} else if isDefaults := name == "values.yaml" && len(ready.layers) == 0; found && !isDefaults {
			ready.layers = append(ready.layers,
				deploy.Layer{File: textfile.New(ready.name+"/"+path.Clean(name), string(content))})
		}
	}
	return ready
}

// expandGlobs replaces each layer that is a glob with a layer for each matching file in the chart's archive. It skips
// the files that another layer already names.
func expandGlobs(layers []deploy.Layer, archive []byte) (expanded []deploy.Layer) {
	named := map[string]bool{}
	for _, layer := range layers {
		named[path.Join(".", layer.InChart.Text())] = true
	}
	for _, layer := range layers {
		var matches []string
		if layer.IsGlob {
			matches = charts.Glob(archive, strings.TrimLeft(layer.InChart.Text(), "/"))
		}
		if matches == nil {
			expanded = append(expanded, layer)
		}
		for _, name := range matches {
			if !named[name] {
				named[name] = true
				expanded = append(expanded, deploy.Layer{InChart: layer.InChart.Becomes(name)})
			}
		}
	}
	return expanded
}

// get returns a remote chart. If that fails, it records on the target why subject was not checked.
func (l *library) get(t *deploy.Target, subject string, remote deploy.Remote, at placed.Value) (charts.Archive, bool) {
	archive, err := l.request.Charts.Get(remote)
	name := strings.TrimSpace(remote.Name + " " + remote.Version)
	switch {
	case errors.Is(err, charts.ErrNotDownloaded) && remote.CachedOnly:
		t.Failf(rule.UncheckedSource, at, "%s was not checked: the chart %s is in %s, which is not contacted "+
			"because a fetched repository names it", subject, name, download.ShownURL(remote.URL))
	case errors.Is(err, charts.ErrNotDownloaded):
		t.Fail(rule.UncheckedChart, at, fmt.Sprintf("%s was not checked: the chart %s is in %s", subject, name,
			download.ShownURL(remote.URL)), "--fetch-charts downloads it")
	case errors.Is(err, charts.ErrUnusable):
		t.Failf(rule.InvalidBuild, at, "the chart %s %v", name, err)
	case err != nil:
		t.Failf(rule.UncheckedSource, at, "%s was not checked: cannot get the chart %s: %v", subject, name, err)
		l.unfetched[name] = true
	case archive.ByName:
		t.Note("some charts were taken from Helm's cache, by their names and versions")
	}
	return archive, err == nil
}

// DownloadNotes returns a note if a download for [Plan.Units] failed. Settings can hide the warning about each chart,
// but not this note.
func (p *Plan) DownloadNotes() []finding.Note {
	if p.library == nil || len(p.library.unfetched) == 0 {
		return nil
	}
	names := abbreviated(slices.Sorted(maps.Keys(p.library.unfetched)))
	text := "the check is incomplete, as some charts could not be downloaded: " + names
	return []finding.Note{{Text: text, Urgent: true}}
}

// isDownloaded reports whether a name belongs to a downloaded chart or repository.
func (l *library) isDownloaded(name string) bool {
	if mount, _ := l.MountOf(name); mount.IsFetched {
		return true
	}
	for end := len(name); end > 0; end = strings.LastIndex(name[:end], "/") {
		if l.downloaded[name[:end]] {
			return true
		}
	}
	return false
}

// appsChart is the Argo project's chart that turns values into Applications.
const appsChart = "argocd-apps"

func (l *library) declares(chart deploy.Chart) bool {
	declares, isKnown := l.declaring[chart.Path]
	if chart.Path == "" {
		return chart.Remote.Name == appsChart
	} else if !isKnown {
		isApps := func(d dependency) bool { return d.name == appsChart }
		declares = slices.ContainsFunc(withLocalDependencies(l.Repository, chart.Path), func(folder string) bool {
			return newControllers().templatesDeclare(l.Repository, folder) ||
				slices.ContainsFunc(dependencies(l.Repository, folder), isApps)
		})
		l.declaring[chart.Path] = declares
	}
	return declares
}

// addDeclarations renders a release that may declare further targets, and adds the rendered objects to the
// target. Mistakes in the chart are reported later, by the release's own job.
func (l *library) addDeclarations(scope *deploy.Scope, t *deploy.Target) {
	if t.Release == nil || t.IsSplit() || !l.declares(t.Release.Chart) {
		return
	}
	documents, _ := l.render(t)
	for _, d := range documents {
		if !d.Broken() && !d.InCRDsFolder() {
			t.Objects = append(t.Objects, placed.Of(d))
		}
	}
	scope.Index(t)
}

// render implements [deploy.Repository.Render].
func (l *library) render(t *deploy.Target) (_ []*renderer.Document, complete bool) {
	ready := l.resolve(t)
	if ready == nil {
		return nil, false
	}
	job := l.job(engine.Job{Timeout: cmp.Or(l.request.Timeout, time.Minute)}, t, ready)
	job.Values = append(job.Values, t.Release.Given...)
	documents, err := engine.Render(job, engine.Env{Cache: &l.cache, Began: l.request.Began})
	if err != nil {
		t.Failf(rule.UncheckedSource, t.Release.Chart.At, "what %s declares was not checked: %v", t.Name, err)
	}
	return documents, documents != nil
}
