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
	"helm-validate/internal/source/searched"
	"helm-validate/renderer"
)

// addTestValues gives its test values to a chart that a search found, if the chart's defaults did not render at the
// revision of --since. Both revisions get the current file, so that an edit to it is not taken for an upgrade.
//
// It is only for --since, because test values may reach templates that no real install uses.
func (s *Session) addTestValues(job *Job) {
	if job.Input.Chart == "" || len(job.Values) > 0 {
		return
	}
	layers, name := testValues(job.Job)
	if layers == nil {
		return
	}
	if documents, err := engine.Render(cmp.Or(job.Before, job).Job, s.Env); err != nil || len(documents) > 0 {
		return // the job's own check reports the error
	}
	for _, version := range []*Job{job, job.Before} {
		if version != nil {
			version.Values = layers
			version.testValues = name
			version.Reviewer = searched.Reviewers{searched.TestValues(name), version.Reviewer}
		}
	}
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
