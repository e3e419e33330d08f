// Package inspect answers the command's questions about a release and its documents: which values
// an action printed, what a line rendered to, and which files are the user's.
package inspect

import (
	"maps"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/chartindex"
	"helm-validate/renderer"
)

// A Chart is the top chart of a release, or a subchart under one of its aliases.
type Chart struct {
	// Name is the name in its Chart.yaml, and Prefix is the key that its values are under.
	Name   string
	Prefix fieldpath.Path
	Parent *Chart
	// Condition and Tags come from the chart's entry under dependencies in the parent's Chart.yaml.
	Condition string
	Tags      []string
	Enabled   bool
	Defaults  map[string]any
	Templates []*gotemplate.Template
	// Files is keyed by paths relative to the chart's folder. TemplateFiles has the file of each entry of Templates.
	Files         map[string]*renderer.File
	TemplateFiles []*renderer.File
}

// Charts returns the top chart and its subcharts, each after its parent.
func Charts(r *renderer.Release) (charts []*Chart) {
	byComponent := map[*chartindex.Component]*Chart{}
	for u := range r.Index.Top.All {
		chart := &Chart{
			Name: u.Loaded.Name, Prefix: u.Prefix, Parent: byComponent[u.Parent],
			Condition: u.Dependency.Condition, Tags: u.Dependency.Tags, Enabled: r.Enabled[u.Path],
			Defaults: u.Loaded.Defaults, Templates: u.Templates, Files: u.Files,
		}
		for _, t := range u.Templates {
			chart.TemplateFiles = append(chart.TemplateFiles, r.Index.Templates[t.Name].File)
		}
		byComponent[u] = chart
		charts = append(charts, chart)
	}
	return charts
}

// Default returns a key's value in the values.yaml of the innermost chart that has the key. It also reports
// whether the user or a parent chart has overridden or removed that value.
func Default(r *renderer.Release, key renderer.Path) (value any, overridden bool) {
	setting := r.Setting(key)
	overridden = setting.Setter == renderer.User
	for u := range r.Index.Top.All {
		if !key.Within(u.Prefix) {
			continue
		} else if own, declared := key[len(u.Prefix):].Get(u.Defaults.Values); declared {
			value = own
			setElsewhere := setting.Name.File != nil && setting.Name.File != u.Defaults.File
			overridden = setting.Setter == renderer.User || setElsewhere
		}
	}
	return value, overridden
}

// OwnFiles returns the files that the user is likely to have written: the templates and
// the defaults of the top chart, and the values files.
func OwnFiles(r *renderer.Release) (files []*renderer.File) {
	top := r.Index.Top
	for _, name := range slices.Sorted(maps.Keys(top.Files)) {
		if name == "values.yaml" || strings.HasPrefix(name, "templates/") {
			files = append(files, top.Files[name])
		}
	}
	for _, l := range r.UserValues.Layers {
		if l.File != nil {
			files = append(files, l.File)
		}
	}
	return files
}

// ValuesFile returns the user's values file or the chart's values.yaml that has the given path, or nil.
func ValuesFile(r *renderer.Release, path string) *renderer.File {
	for _, l := range allLayers(r) {
		if l.File != nil && !l.File.IsDerived() && l.File.Path == path {
			return l.File
		}
	}
	return nil
}

// allLayers returns the user's values files and flags, and then the defaults of each chart.
func allLayers(r *renderer.Release) []chartindex.Layer {
	layers := slices.Clone(r.UserValues.Layers)
	for u := range r.Index.Top.All {
		layers = append(layers, u.Defaults)
	}
	return layers
}

// Enables reports whether a template belongs to a chart that is enabled.
func Enables(r *renderer.Release, template string) bool {
	t := r.Index.Templates[template]
	return t != nil && r.Enabled[t.Component.Path]
}

// TakesValuesFrom reports whether a file is one of the user's values files, or the values.yaml of
// the chart or a subchart.
func TakesValuesFrom(r *renderer.Release, file *renderer.File) bool {
	return slices.ContainsFunc(allLayers(r), func(l chartindex.Layer) bool { return l.IsFrom(file) })
}

// HasFile reports whether a file was merged into the values.
func HasFile(v *renderer.Values, file *renderer.File) bool {
	return v != nil && slices.ContainsFunc(v.Layers, func(l chartindex.Layer) bool { return l.IsFrom(file) })
}

// FlagTexts returns the scalars that were given with flags. It includes the values that an upgrade reuses from the
// installed revision, which may have come from flags too. A report must not print them.
func FlagTexts(v *renderer.Values) []string {
	if v == nil {
		return nil
	}
	var texts []string
	for _, l := range v.Layers {
		for _, value := range fieldpath.Walk(l.Values) {
			if text, isScalar := fieldpath.Text(value); isScalar && l.File == nil && !l.MadeUp {
				texts = append(texts, text)
			}
		}
	}
	return texts
}
