package engine

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// valuesPatterns match the files in a chart's folder that are usually given to it with -f.
var valuesPatterns = []string{
	"*.y*ml", "ci/*.y*ml", "values*/*.y*ml", "values*/*/*.y*ml", "env*/*.y*ml", "env*/*/*.y*ml",
	"overrides/*.y*ml", "examples/*.y*ml", "*/*values*.y*ml", "*/*/*values*.y*ml",
}

// ValueSets holds the values of several jobs for one chart, by a name to show in messages. The jobs share it.
type ValueSets map[string]*valueSet

type valueSet struct {
	layers []renderer.Layer
	// idleEdits is for [judge.OtherValues.IdleEdits].
	idleEdits sync.Map
}

// Add adds the values of a job. It must not be called once the jobs run.
func (s ValueSets) Add(name string, layers []renderer.Layer) { s[name] = &valueSet{layers: layers} }

// otherValues returns the other values with which the job's chart may be installed, each under a name for messages.
// They are the chart's defaults, the values files in its folder, and the values of the other jobs.
func (r *run) otherValues() map[string]judge.OtherValues {
	byName := map[string]judge.OtherValues{}
	add := func(name string, idleEdits *sync.Map, layers ...renderer.Layer) {
		merge := func() (*renderer.Values, error) { return renderer.Merge(layers, r.Helm) }
		byName[name] = judge.OtherValues{Merge: sync.OnceValues(merge), IdleEdits: idleEdits}
	}
	if len(r.Values) > 0 {
		add("the chart's defaults", &sync.Map{})
	}
	for _, file := range r.valuesFilesIn("") {
		layer := renderer.Layer{File: file}
		add(file.Path, &sync.Map{}, layer)
		if len(r.Values) > 0 {
			add(file.Path+" added to these values", &sync.Map{}, append(slices.Clip(r.Values), layer)...)
		}
	}
	for name, set := range r.OtherValues {
		add(name, &set.idleEdits, set.layers...)
	}
	return byName
}

// isForOtherValues reports whether a finding is about a value with no effect, in a file that another job combines with
// other files. Those other files may enable the feature that uses the value.
func (r *run) isForOtherValues(f finding.Finding) bool {
	if f.Rule != rule.IneffectiveValue || r.FromTool {
		return false
	}
	own := r.fileNames(r.Values)
	for _, set := range r.OtherValues {
		if other := r.fileNames(set.layers); slices.Contains(other, f.Value.File) && !slices.Equal(other, own) {
			return true
		}
	}
	return false
}

// fileNames returns the paths of the values files among the layers.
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

// reservedNames are the files and folders of a chart that have a meaning to Helm.
var reservedNames = []string{"Chart.yaml", "values.yaml", "requirements.yaml", "templates", "charts", "crds"}

// valuesFilesIn returns the files in and under a subfolder of the chart that match valuesPatterns. It does not use the
// loaded chart, because .helmignore often lists these files.
func (r *run) valuesFilesIn(subfolder string) (files []*renderer.File) {
	if r.Input.Chart == "" || !r.chartIsFolder() {
		return nil
	}
	chart := filepath.ToSlash(r.Input.Chart)
	entries, _ := fs.ReadDir(r.Files, path.Join(chart, subfolder)) // an unreadable folder has no usable values
	for _, entry := range entries {
		name := path.Join(subfolder, entry.Name())
		matches := func(pattern string) bool {
			matched, _ := path.Match(pattern, name) // the patterns are well formed
			return matched
		}
		switch file := path.Join(chart, name); {
		case strings.HasPrefix(entry.Name(), "."), slices.Contains(reservedNames, name):
		case entry.IsDir() && strings.Count(name, "/") < 2: // no pattern is deeper
			files = append(files, r.valuesFilesIn(name)...)
		case slices.ContainsFunc(valuesPatterns, matches):
			if info, err := fs.Stat(r.Files, file); err != nil || !info.Mode().IsRegular() {
				continue
			} else if content, err := vfs.ReadFile(r.Files, file, vfs.MaxManifests); err == nil {
				files = append(files, textfile.New(file, string(content)))
			}
		}
	}
	return files
}
