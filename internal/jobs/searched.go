package jobs

import (
	"cmp"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/engine"
	"helm-validate/internal/finding"
	"helm-validate/internal/source"
	"helm-validate/internal/source/gitops"
	"helm-validate/internal/source/searched"
	"helm-validate/renderer"
)

// searchedFolder returns the argument if an input was found somewhere under it, and "" if the argument names the input
// itself.
func searchedFolder(argument string, in engine.Input) string {
	isFound := in.Found || source.IsChartFolder(in.Chart)
	isNamed := filepath.Clean(source.Folder(in)) == filepath.Clean(argument) || source.IsChartFile(argument)
	if isFound && !isNamed {
		return argument
	}
	return ""
}

// withoutFixtures removes the test data and scaffolding from the inputs that an argument leads to.
func withoutFixtures(argument string, inputs []engine.Input) (kept []engine.Input, notes []finding.Note) {
	for _, in := range inputs {
		if searchedFolder(argument, in) == "" || !(searched.Path{Top: argument, Name: in.String()}).IsFixture() {
			kept = append(kept, in)
			continue
		}
		for _, name := range append(slices.Clip(in.Manifests), in.Chart) {
			if name != "" {
				notes = append(notes, searched.FixtureNote(filepath.ToSlash(name)))
			}
		}
	}
	return kept, notes
}

// adjustFound adjusts a job for an input that a search found or the configuration lists. It adds a chart's missing
// dependencies and, after a search, turns uncertain errors into warnings. A chart that the user names directly gets its
// dependencies only with --fetch-charts, because Helm refuses a chart that lacks them.
func (s *Session) adjustFound(t Task, job engine.Job) engine.Job {
	o := t.Settings
	isChart := len(job.Input.Manifests) == 0 && source.IsChartFolder(job.Input.Chart)
	if isChart && (t.Searched != "" || t.Label != "" || o.FetchCharts) {
		request := s.Request(cmp.Or(t.Searched, job.Input.Chart), o)
		request.Files = job.Files
		job = gitops.WithDependencies(request, job)
	}
	if t.Searched == "" {
		return job
	}
	var reviewers searched.Reviewers
	if job.Reviewer != nil {
		reviewers = append(reviewers, job.Reviewer)
	}
	if isChart {
		chart := searched.Chart{HasValues: len(job.Values) > 0, HasName: o.Operation.Release != ""}
		chart.IsDependency = t.isDependency
		// Test values may reach templates that no real install uses, so only new findings in them are of interest.
		if o.Since != "" && !chart.HasValues {
			job.Values, chart.TestValues = testValues(job)
		}
		reviewers = append(reviewers, chart)
	} else {
		reviewers = append(reviewers, searched.Manifests{AreLoose: true})
	}
	if sample := (searched.Path{Top: t.Searched, Name: t.Input.String()}).Sample(); sample != "" {
		reviewers = append(reviewers, sample)
	}
	job.Reviewer = reviewers
	return job
}

// testValues returns the values with which chart-testing installs a job's chart, and the name of their file. It returns
// none if there are several such files, since those try the chart's options one by one.
func testValues(job engine.Job) (layers []renderer.Layer, name string) {
	folder := path.Join(filepath.ToSlash(job.Input.Chart), "ci")
	entries, _ := fs.ReadDir(job.Files, folder) // most charts have no such folder
	isOther := func(e fs.DirEntry) bool { return !strings.HasSuffix(e.Name(), "-values.yaml") }
	if entries = slices.DeleteFunc(entries, isOther); len(entries) != 1 {
		return nil, ""
	}
	name = path.Join(folder, entries[0].Name())
	content, err := vfs.ReadFile(job.Files, name, vfs.MaxManifests)
	layers = []renderer.Layer{{File: textfile.New(name, string(content))}}
	if _, invalid := renderer.Merge(layers, job.Helm); err != nil || invalid != nil {
		return nil, "" // the defaults can still be checked
	}
	return layers, name
}
