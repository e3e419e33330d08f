package rerender

import (
	"errors"
	"testing/fstest"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/chartindex"
	"helm-validate/renderer"
)

// WithEditedValues returns the release as it would be after an edit to a values file. Aliases, globals and
// the conditions of subcharts are applied again. No file is written.
func WithEditedValues(r *renderer.Release, edit renderer.Edit) (*renderer.Release, error) {
	text := edit.Apply(edit.File.Text, 0)
	for u := range r.Index.Top.All {
		if u.Parent != nil && u.Defaults.IsFrom(edit.File) {
			return withSubchartFile(r, edit.File.Path, text)
		}
	}
	values, err := r.Index.Helm.ParseValues([]byte(text))
	if err != nil {
		return nil, err
	}
	edited := chartindex.FileLayer(&renderer.File{Path: edit.File.Path, Text: text}, values)
	user := &renderer.Values{Merged: map[string]any{}, Defaults: r.UserValues.Defaults}
	if r.Index.Top.Defaults.IsFrom(edit.File) && user.Defaults.Values == nil {
		user.Defaults = edited
	}
	for _, l := range r.UserValues.Layers {
		if l.IsFrom(edit.File) {
			l = edited
		}
		user.Layers = append(user.Layers, l)
		if l.Assign == nil {
			user.Merged = loader.MergeMaps(user.Merged, fieldpath.Clone(l.Values).(map[string]any))
		} else if err := l.Assign(user.Merged); err != nil {
			return nil, err
		}
	}
	return WithValues(r, user)
}

// withSubchartFile returns the release with a new text for a subchart's values.yaml. It loads the chart
// again, because Helm reads a subchart's defaults only from its files.
func withSubchartFile(r *renderer.Release, path, text string) (*renderer.Release, error) {
	const folder = "chart"
	files, found := fstest.MapFS{}, false
	for _, file := range r.Index.Top.Loaded.Files {
		if chartindex.InFolder(r.Index.Top.Folder, file.Name) == path {
			file.Data, found = []byte(text), true
		}
		files[folder+"/"+file.Name] = &fstest.MapFile{Data: file.Data}
	}
	if !found {
		return nil, errors.New("the file is inside an archive")
	}
	index, err := (&chartindex.Index{Helm: r.Index.Helm}).Reload(files, folder)
	if err != nil {
		return nil, err
	}
	return trialRelease(index, r.Options, r.UserValues)
}
