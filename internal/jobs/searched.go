package jobs

import (
	"cmp"
	"path/filepath"
	"slices"

	"helm-validate/internal/engine"
	"helm-validate/internal/finding"
	"helm-validate/internal/source"
	"helm-validate/internal/source/gitops"
	"helm-validate/internal/source/searched"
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
