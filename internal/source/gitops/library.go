package gitops

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/engine"
	"helm-validate/internal/source/charts"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

// downloadsAtOnce stays below the number of parallel requests that registries allow one client.
const downloadsAtOnce = 8

// A library gives the engine the charts of a repository as Flux and Argo CD would have them: remote
// charts as archives, and local charts with their dependencies in place.
type library struct {
	*deploy.Repository
	request Request
	// files are the repository's files, plus the vendored dependencies and the remote charts.
	files *vfs.Overlay
	cache engine.Cache

	// vendorings and declaring cache the results of vendor and declares, by the chart's path.
	vendorings map[string]*vendoring
	declaring  map[string]bool
	resolved   map[*deploy.Target]*readyChart
	// foreign marks the names of the archives that were downloaded.
	foreign map[string]bool
}

func newLibrary(repository *deploy.Repository, request Request) *library {
	return &library{
		Repository: repository,
		request:    request,
		files:      &vfs.Overlay{Base: repository.Files},
		vendorings: map[string]*vendoring{},
		declaring:  map[string]bool{},
		resolved:   map[*deploy.Target]*readyChart{},
		foreign:    map[string]bool{},
	}
}

// A readyChart is a release as the engine takes it.
type readyChart struct {
	// name is that of the chart in the library's files.
	name   string
	layers []deploy.Layer
}

// prefetch gets the remote charts of some targets side by side.
func (l *library) prefetch(targets []*deploy.Target) {
	var wanted []deploy.Remote
	known, visited := map[deploy.Remote]bool{}, map[string]bool{}
	want := func(remote deploy.Remote) {
		if !known[remote] {
			known[remote], wanted = true, append(wanted, remote)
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
		_, err := l.request.Charts.Get(remote) // the store keeps the outcome
		if count := done.Add(1); l.request.Progress != nil {
			l.request.Progress(fmt.Sprintf("getting charts (%d of %d)", count, len(wanted)))
		}
		return err
	})
}

// resolve returns nil for a target that has no release, or whose chart is not at hand. That
// one gets a failure.
func (l *library) resolve(t *deploy.Target) *readyChart {
	ready, isResolved := l.resolved[t]
	if isResolved || t.Release == nil {
		return ready
	}
	if chart := t.Release.Chart; chart.Path == "" {
		ready = l.resolveRemote(t)
	} else if v := l.vendor(chart.Path); v.Incomplete {
		t.Failures, t.Incomplete = append(t.Failures, v.Failures...), true
	} else {
		ready, t.Notes = &readyChart{l.Name(chart.Path), t.Release.Layers}, append(t.Notes, v.Notes...)
	}
	l.resolved[t] = ready
	return ready
}

func (l *library) resolveRemote(t *deploy.Target) *readyChart {
	chart := t.Release.Chart
	archive, found := l.get(t, t.Name, chart.Remote, chart.At)
	if !found {
		return nil
	}
	ready := &readyChart{name: fmt.Sprintf("%s/%s@%s", deploy.ShownURL(chart.Remote.URL), chart.Remote.Name, archive.Version)}
	l.files.Add(ready.name, archive.Content)
	l.foreign[ready.name] = true
	for _, layer := range t.Release.Layers {
		if name := layer.InChart.Text(); name == "" {
			ready.layers = append(ready.layers, layer)
		} else if content, found := charts.File(archive.Content, strings.TrimLeft(name, "/")); !found && !layer.Optional {
			t.Fail(rule.InvalidBuild, layer.InChart, fmt.Sprintf("the chart %s has no file %s", chart.Remote.Name, name), "")
			return nil
		} else if isDefaults := name == "values.yaml" && len(ready.layers) == 0; found && !isDefaults {
			ready.layers = append(ready.layers, deploy.Layer{File: renderer.NewFile(ready.name+"/"+path.Clean(name), string(content))})
		}
	}
	return ready
}

// get returns a remote chart, or else tells the target why the subject was not checked.
func (l *library) get(t *deploy.Target, subject string, remote deploy.Remote, at placed.Value) (_ charts.Archive, found bool) {
	archive, err := l.request.Charts.Get(remote)
	name := strings.TrimSpace(remote.Name + " " + remote.Version)
	switch {
	case errors.Is(err, charts.ErrNotAtHand):
		t.Fail(rule.UncheckedChart, at, fmt.Sprintf("%s was not checked: the chart %s is in %s", subject, name, deploy.ShownURL(remote.URL)), "--fetch-charts downloads it")
	case errors.Is(err, charts.ErrNotPublished):
		t.Fail(rule.InvalidBuild, at, fmt.Sprintf("the chart %s %v", name, err), "")
	case err != nil:
		t.Fail(rule.UncheckedSource, at, fmt.Sprintf("%s was not checked: cannot get the chart %s: %v", subject, name, err), "")
	case archive.ByName:
		t.Note("some charts were taken from Helm's cache, by their names and versions")
	}
	return archive, err == nil
}

// isForeign reports whether a name is that of a file in a downloaded chart.
func (l *library) isForeign(name string) bool {
	for end := len(name); end > 0; end = strings.LastIndex(name[:end], "/") {
		if l.foreign[name[:end]] {
			return true
		}
	}
	return false
}

// appsChart is the published chart that makes Applications of its values.
const appsChart = "argocd-apps"

func (l *library) declares(chart deploy.Chart) bool {
	declares, isKnown := l.declaring[chart.Path]
	if chart.Path == "" {
		return chart.Remote.Name == appsChart
	} else if !isKnown {
		declares = slices.ContainsFunc(withLocalDependencies(l.Repository, chart.Path), func(folder string) bool {
			return newControllers().templatesDeclare(l.Repository, folder) || slices.ContainsFunc(dependencies(l.Repository, folder), func(d dependency) bool { return d.name == appsChart })
		})
		l.declaring[chart.Path] = declares
	}
	return declares
}

// addDeclarations renders a release that may declare further targets, and gives it those
// objects, with what they may refer to. Its own job reports whatever is wrong with it.
func (l *library) addDeclarations(scope *deploy.Scope, t *deploy.Target) {
	if t.Release == nil || !l.declares(t.Release.Chart) {
		return
	}
	ready := l.resolve(t)
	if ready == nil {
		return
	}
	job := l.job(engine.Job{Timeout: cmp.Or(l.request.Timeout, time.Minute)}, t, ready)
	documents, err := engine.Render(job, engine.Env{Cache: &l.cache, Began: l.request.Began})
	if err != nil {
		t.Fail(rule.UncheckedSource, t.Release.Chart.At, fmt.Sprintf("what %s declares was not checked: %v", t.Name, err), "")
	}
	for _, d := range documents {
		if !d.Broken() && !d.InCRDsFolder() {
			t.Objects = append(t.Objects, placed.Of(d))
		}
	}
	scope.Index(t)
}
