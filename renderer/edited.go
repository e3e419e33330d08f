package renderer

import (
	"maps"
	"slices"
	"strings"
	"testing/fstest"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/gotemplate"
)

// This file shows the command what an edit would do to a release. Nothing is written.

// Downloaded reports whether the file is of a dependency that Helm fetches from a repository.
// An edit to it would be lost with the next helm dependency build.
func (f *File) Downloaded() bool { return f.downloaded }

func (u *unit) isDownloaded() bool {
	repository := u.dependency.Repository
	return u.parent != nil && (repository != "" && !strings.HasPrefix(repository, "file://") || u.parent.isDownloaded())
}

// WithValues returns a release of the same chart with other values. It is for the command alone.
func (r *Release) WithValues(values *Values) (*Release, error) {
	return r.chart.Release(values, r.trialOptions())
}

func (r *Release) trialOptions() Options {
	options := r.options
	options.SkipSchema = true
	return options
}

// Enables reports whether a template is of a chart that is switched on. It is for the command alone.
func (r *Release) Enables(template string) bool {
	t := r.chart.templates[template]
	return t != nil && r.prepared.Enabled[t.unit.Path]
}

// TakesValuesFrom reports whether a file is one of the user's values files, or the values.yaml of
// the chart or a subchart. It is for the command alone.
func (r *Release) TakesValuesFrom(file *File) bool {
	for u := range r.chart.top.units {
		if u.defaults.isFrom(file) {
			return true
		}
	}
	return r.user.HasFile(file)
}

// HasFile reports whether a file is one of those that were merged. It is for the command alone.
func (v *Values) HasFile(file *File) bool {
	return slices.ContainsFunc(v.given(), func(l parsedLayer) bool { return l.isFrom(file) })
}

// isFrom does not compare pointers, since each merge of the values reads its files anew.
func (l parsedLayer) isFrom(file *File) bool {
	return l.file != nil && l.file.Path == file.Path && l.file.Text == file.Text
}

// WithEditedValues returns the release after an edit to a values file, with all that follows from
// it: aliases, globals, and the conditions of subcharts. It is for the command alone.
func (r *Release) WithEditedValues(edit Edit) (*Release, error) {
	text := edit.apply(edit.File.Text, 0)
	for u := range r.chart.top.units {
		if u.parent != nil && u.defaults.isFrom(edit.File) {
			return r.withSubchartFile(edit.File.Path, text)
		}
	}
	values, err := r.chart.helm.ParseValues([]byte(text))
	if err != nil {
		return nil, err
	}
	edited := parsedFile(&File{Path: edit.File.Path, Text: text}, values)
	user := &Values{merged: map[string]any{}, defaults: r.user.storedDefaults()}
	if r.chart.top.defaults.isFrom(edit.File) && user.defaults.values == nil {
		user.defaults = edited
	}
	for _, l := range r.user.given() {
		if l.isFrom(edit.File) {
			l = edited
		}
		user.layers = append(user.layers, l)
		if l.assign == nil {
			user.merged = loader.MergeMaps(user.merged, fieldpath.Clone(l.values).(map[string]any))
		} else if err := l.assign(user.merged); err != nil {
			return nil, err
		}
	}
	return r.WithValues(user)
}

// withSubchartFile loads the chart again, since Helm takes a subchart's defaults only from its files.
func (r *Release) withSubchartFile(path, text string) (*Release, error) {
	const folder = "chart"
	files, found := fstest.MapFS{}, false
	for _, file := range r.chart.top.loaded.Files {
		if inFolder(r.chart.top.folder, file.Name) == path {
			file.Data, found = []byte(text), true
		}
		files[folder+"/"+file.Name] = &fstest.MapFile{Data: file.Data}
	}
	if !found { // it is inside an archive
		return nil, errNoSource
	}
	chart, err := (&Chart{helm: r.chart.helm}).Reload(files, folder)
	if err != nil {
		return nil, err
	}
	return chart.Release(r.user, r.trialOptions())
}

// TemplatesAffectedBy returns the templates whose output a change can alter, or nil for all of
// them. It is for the command alone.
func (r *Release) TemplatesAffectedBy(change Change) (names []string) {
	for name, t := range r.chart.templates {
		if change.Edit == nil || t.file != change.Edit.File {
			continue
		}
		if t.Partial() || t.MayHoldHelpers() {
			return nil
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

// mostFailures bounds the templates that [Release.RedoPastFailures] leaves out one by one.
const mostFailures = 8

// RedoPastFailures is [Release.Redo] for a release in which some templates may fail. It returns the
// documents of each template that renders, by its name. Nil stands for all templates. It is for
// the command alone.
func (r *Release) RedoPastFailures(change Change, templates []string) map[string][]*Document {
	sources := r.sources()
	if r.parseError.Load() != nil {
		sources = r.parsable().sources
	}
	working := slices.DeleteFunc(slices.Sorted(maps.Keys(sources)), func(name string) bool {
		return r.chart.templates[name].Partial()
	})
	wanted := func() []string {
		return slices.DeleteFunc(slices.Clone(working), func(name string) bool {
			return templates != nil && !slices.Contains(templates, name)
		})
	}
	if templates != nil {
		// This fails if a template includes another by its file name. All are rendered then.
		if documents, err := r.Redo(change, wanted()...); err == nil {
			return byTemplate(documents, wanted())
		}
	}
	for failures := 0; failures < mostFailures && len(wanted()) > 0; failures++ {
		documents, err := r.Redo(change, working...)
		if err == nil {
			return byTemplate(documents, wanted())
		}
		links := gotemplate.ParseError(err.Error()).Links
		if len(links) == 0 || !slices.Contains(working, links[0].Template) {
			break
		}
		working = slices.DeleteFunc(working, func(name string) bool { return name == links[0].Template })
	}
	return nil
}

func byTemplate(documents []*Document, templates []string) map[string][]*Document {
	grouped := map[string][]*Document{}
	for _, name := range templates {
		grouped[name] = nil
	}
	for _, d := range documents {
		if _, wanted := grouped[d.Template]; wanted {
			grouped[d.Template] = append(grouped[d.Template], d)
		}
	}
	return grouped
}
