package gitops

import (
	"fmt"
	"path"
	"slices"

	"helm-validate/internal/applier"
	"helm-validate/internal/engine"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/searched"
	"helm-validate/renderer"
)

// WithDependencies returns a chart's job with the missing dependencies added to an in-memory copy of its charts folder.
// The request names a folder that contains the chart. If a dependency is not available, the job reports that, and
// checks only what can be checked without the dependency.
func WithDependencies(request Request, job engine.Job) engine.Job {
	repository, _ := locate(request.Files, request.Name, true)
	folder := repository.Path(job.Input.Chart)
	if len(missingDependencies(repository, folder)) == 0 {
		return job
	}
	l := newLibrary(repository, request)
	root := chartRoot(repository, folder)
	l.prefetch([]*deploy.Target{root})
	v := l.vendor(folder, applier.HelmCLI)

	unit := &Unit{target: root, library: l, chart: &readyChart{name: job.Input.Chart}, isPlain: true}
	reviewers := searched.Reviewers{unit}
	job.Files = l.files
	job.Failures = slices.Concat(job.Failures, v.Failures)
	if slices.ContainsFunc(v.Failures, func(f *renderer.Failure) bool { return !f.Warning() }) {
		job.Input = engine.Input{}
	} else if v.Incomplete {
		l.stubDependencies(folder)
		job.FromTool = true
		job.LacksDocuments = true
		reviewers = searched.Reviewers{searched.Stubbed{}, unit}
	}
	job.Reviewer = reviewers
	return job
}

// stubDependencies adds an empty chart in place of each dependency that could not be vendored.
func (l *library) stubDependencies(chart string) {
	const metadata = "{apiVersion: v2, name: %q, version: 0.0.0}\n"
	vendored := &deploy.Repository{Location: l.Location, Files: l.files}
	for _, d := range missingDependencies(vendored, chart) {
		name := l.Name(path.Join(chart, "charts", path.Base("/"+d.name)))
		if d.path != "" {
			l.stubDependencies(d.path)
			l.files.Link(name, l.Name(d.path))
		} else if d.remote.URL != "" {
			l.files.Put(path.Join(name, "Chart.yaml"), fmt.Appendf(nil, metadata, d.name))
			l.downloaded[name] = true
		}
	}
}
