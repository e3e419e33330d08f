package renderer

import (
	"testing/fstest"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/chartindex"
)

// WithEditedValues returns the release as it would be after an edit to a values file. Aliases, globals and
// the conditions of subcharts are applied again. No file is written.
func (r *Release) WithEditedValues(edit Edit) (*Release, error) {
	text := edit.Apply(edit.File.Text, 0)
	for u := range r.Index.Top.All {
		if u.Parent != nil && u.Defaults.IsFrom(edit.File) {
			return r.withSubchartFile(edit.File.Path, text)
		}
	}
	values, err := r.Index.Helm.ParseValues([]byte(text))
	if err != nil {
		return nil, err
	}
	edited := chartindex.FileLayer(&File{Path: edit.File.Path, Text: text}, values)
	user := &Values{Merged: map[string]any{}, defaults: r.UserValues.storedDefaults()}
	if r.Index.Top.Defaults.IsFrom(edit.File) && user.defaults.Values == nil {
		user.defaults = edited
	}
	for _, l := range r.UserValues.layers() {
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
	return r.with(&Chart{r.Index}, user)
}

// withSubchartFile returns the release with a new text for a subchart's values.yaml. It loads the chart
// again, because Helm reads a subchart's defaults only from its files.
func (r *Release) withSubchartFile(path, text string) (*Release, error) {
	const folder = "chart"
	files, found := fstest.MapFS{}, false
	for _, file := range r.Index.Top.Loaded.Files {
		if chartindex.InFolder(r.Index.Top.Folder, file.Name) == path {
			file.Data, found = []byte(text), true
		}
		files[folder+"/"+file.Name] = &fstest.MapFile{Data: file.Data}
	}
	if !found { // the file is inside an archive
		return nil, errNoSource
	}
	chart, err := (&Chart{&chartindex.Index{Helm: r.Index.Helm}}).Reload(files, folder)
	if err != nil {
		return nil, err
	}
	return r.with(chart, r.UserValues)
}

// with returns a release that has the same options, but does not check values.schema.json.
func (r *Release) with(chart *Chart, values *Values) (*Release, error) {
	options := r.Options
	options.SkipSchema = true
	return chart.Release(values, options)
}
