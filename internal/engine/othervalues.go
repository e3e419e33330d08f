package engine

import (
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// valuesPatterns match the files in a chart's folder that are usually given to it with -f.
var valuesPatterns = []string{
	"*.y*ml", "ci/*.y*ml", "values*/*.y*ml", "values*/*/*.y*ml", "env*/*.y*ml", "env*/*/*.y*ml",
	"overrides/*.y*ml", "examples/*.y*ml", "*/*values*.y*ml", "*/*/*values*.y*ml",
}

// otherValues returns a function that lists the other values with which the job's chart may be
// installed, each under a name for messages. They are the chart's defaults, the values files in
// its folder, and the values of the other jobs. Nothing is read until there is a fix to check.
func (r *run) otherValues(ofOtherJobs map[string][]renderer.Layer) func() map[string]*renderer.Values {
	return sync.OnceValue(func() map[string]*renderer.Values {
		layersByName := map[string][]renderer.Layer{}
		if len(r.Values) > 0 {
			layersByName["the chart's defaults"] = nil
		}
		for _, file := range r.valuesFilesInChart() {
			layer := renderer.Layer{File: file}
			layersByName[file.Path] = []renderer.Layer{layer}
			if len(r.Values) > 0 {
				layersByName[file.Path+" added to these values"] = append(slices.Clip(r.Values), layer)
			}
		}
		maps.Copy(layersByName, ofOtherJobs)

		valuesByName := map[string]*renderer.Values{}
		for name, layers := range layersByName {
			// Helm cannot install with values that it cannot read, so a fix need not be checked against them.
			if values, err := renderer.Merge(layers, r.Helm); err == nil {
				valuesByName[name] = values
			}
		}
		return valuesByName
	})
}

// isForOtherValues reports whether a finding is about a value with no effect, in a file that another job combines with
// other files. Those other files may enable the feature that uses the value.
func (r *run) isForOtherValues(f finding.Finding) bool {
	if f.Rule != rule.IneffectiveValue || r.Built {
		return false
	}
	own := r.fileNames(r.Values)
	for _, layers := range r.OtherValues {
		if other := r.fileNames(layers); slices.Contains(other, f.Value.File) && !slices.Equal(other, own) {
			return true
		}
	}
	return false
}

func (r *run) fileNames(layers []renderer.Layer) (names []string) {
	if values, err := renderer.Merge(layers, r.Helm); err == nil { // the job that has these values reports the error
		for _, layer := range values.Layers {
			if layer.File != nil {
				names = append(names, layer.File.Path)
			}
		}
	}
	return names
}

// valuesFilesInChart returns the values files in the chart's folder. It does not use the
// loaded chart, because .helmignore often lists these files.
func (r *run) valuesFilesInChart() (files []*renderer.File) {
	if r.Input.Chart == "" || !r.chartIsFolder() {
		return nil
	}
	folder := filepath.ToSlash(r.Input.Chart)
	for _, name := range r.filesUnder(folder, "") {
		matches := func(pattern string) bool {
			matched, _ := path.Match(pattern, name) // the patterns are well formed
			return matched
		}
		if slices.Contains(helmsOwn, name) || !slices.ContainsFunc(valuesPatterns, matches) {
			continue
		}
		if content, err := vfs.ReadFile(r.Files, path.Join(folder, name), vfs.MaxManifests); err == nil {
			files = append(files, textfile.New(path.Join(folder, name), string(content)))
		}
	}
	return files
}

// helmsOwn are the files and folders of a chart that have a meaning to Helm.
var helmsOwn = []string{"Chart.yaml", "values.yaml", "requirements.yaml", "templates", "charts", "crds"}

// filesUnder lists the files in a subfolder, as deep as valuesPatterns reach. The names are relative to the chart.
func (r *run) filesUnder(chart, subfolder string) (names []string) {
	entries, _ := fs.ReadDir(r.Files, path.Join(chart, subfolder)) // an unreadable folder has no usable values
	for _, entry := range entries {
		name := path.Join(subfolder, entry.Name())
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir():
			if !slices.Contains(helmsOwn, name) && strings.Count(name, "/") < 2 {
				names = append(names, r.filesUnder(chart, name)...)
			}
		default:
			if info, err := fs.Stat(r.Files, path.Join(chart, name)); err == nil && info.Mode().IsRegular() {
				names = append(names, name)
			}
		}
	}
	return names
}
