// Package rerender renders a release again, in memory, with a value or a template changed, to see what the change
// would do. Such a render is called a trial render.
package rerender

import (
	"errors"
	"maps"
	"slices"
	"testing/fstest"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/template/probe"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/chartindex"
	"helm-validate/renderer"
)

// WithValues returns a release of the same chart with other values.
func WithValues(r *renderer.Release, values *renderer.Values) (*renderer.Release, error) {
	return trialRelease(r.Index, r.Options, values)
}

// trialRelease returns a release that does not check its values against values.schema.json.
func trialRelease(
	index *chartindex.Index, options renderer.Options, values *renderer.Values,
) (*renderer.Release, error) {
	options.SkipSchema = true
	return (&renderer.Chart{Index: index}).Release(values, options)
}

// With returns the release as it would be if the user had set one more key. The error is a [*renderer.Failure].
func With(r *renderer.Release, key renderer.Path, value any) (*renderer.Release, error) {
	return (&renderer.Chart{Index: r.Index}).Release(assign(r, []Assignment{{key, value}}), r.Options)
}

// An Assignment sets a key of the values.
type Assignment struct {
	Key   renderer.Path
	Value any
}

// WithAll is like [With] for several keys, and for a cluster that also serves apis. The release does not check its
// values against values.schema.json.
func WithAll(r *renderer.Release, assignments []Assignment, apis []string) (*renderer.Release, error) {
	options := r.Options
	options.APIVersions = slices.Concat(options.APIVersions, apis)
	return trialRelease(r.Index, options, assign(r, assignments))
}

func assign(r *renderer.Release, assignments []Assignment) *renderer.Values {
	values := r.UserValues
	for _, a := range assignments {
		// Helm does not merge lists, so to set one item, the values must give the whole list.
		if list := slices.IndexFunc(a.Key, func(step fieldpath.Step) bool { return step.InList }); list >= 0 {
			whole, isGiven := a.Key[:list].Get(values.Merged)
			if !isGiven {
				whole = a.Key[:list].At(r.Values())
			}
			a = Assignment{a.Key[:list], a.Key[list:].With(whole, a.Value)}
		}
		values = values.With(a.Key, a.Value)
	}
	return values
}

// Probe renders the release with probes, which are added template code that reports the arguments of functions such
// as default. It calls the function see with each report.
func Probe(r *renderer.Release, probes *probe.Set, see probe.Observer) ([]*renderer.Document, error) {
	sources := map[string]string{}
	for name, t := range r.Index.Templates {
		if r.Enabled[t.Component.Path] {
			sources[name] = probes.Text(t.Template)
		}
	}
	return r.RenderSources(sources, r.Values(), probes.Start(see).Answer)
}

// GetsPast reports whether a change fixes the failure f, so that the template no longer fails at that line. The
// template may still fail at another line, because a template can have several mistakes.
func GetsPast(r *renderer.Release, f *renderer.Failure, change renderer.Change) bool {
	_, err := r.Redo(change, f.Template)
	if err == nil {
		return true
	}
	chain := gotemplate.ParseError(err.Error())
	place := f.Origin.Place
	if f.TplAction != "" && f.Stack != nil {
		place = r.Index.OriginOf(f.Stack).Place
	}
	line, _ := place.Position()
	return len(chain.Stack) > 0 && !slices.ContainsFunc(chain.Stack, func(link gotemplate.StackEntry) bool {
		return r.Index.File(link.Template) == place.File && link.Line == line
	})
}

// TemplatesAffectedBy returns the templates whose output a change can alter, or nil for all of
// them.
func TemplatesAffectedBy(r *renderer.Release, change renderer.Change) (names []string) {
	for name, t := range r.Index.Templates {
		if change.Edit == nil || t.File != change.Edit.File {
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

// maxFailures limits how many failing templates [RedoPastFailures] drops before it gives up.
const maxFailures = 8

// RedoPastFailures is like [renderer.Release.Redo], but skips templates that fail. It returns the documents
// of each template that renders, by the template's name. If templates is nil, it renders all of them.
func RedoPastFailures(r *renderer.Release, change renderer.Change, templates []string) map[string][]*renderer.Document {
	sources := r.Sources(nil)
	working := slices.DeleteFunc(slices.Sorted(maps.Keys(sources)), func(name string) bool {
		return r.Index.Templates[name].Partial()
	})
	wanted := func() []string {
		return slices.DeleteFunc(slices.Clone(working), func(name string) bool {
			return templates != nil && !slices.Contains(templates, name)
		})
	}
	if templates != nil {
		// This fails if a template includes another by its file name. The loop below then renders them all.
		if documents, err := r.Redo(change, wanted()...); err == nil {
			return byTemplate(documents, wanted())
		}
	}
	for failures := 0; failures < maxFailures && len(wanted()) > 0; failures++ {
		documents, err := r.Redo(change, working...)
		if err == nil {
			return byTemplate(documents, wanted())
		}
		links := gotemplate.ParseError(err.Error()).Stack
		if len(links) == 0 || !slices.Contains(working, links[0].Template) {
			break
		}
		working = slices.DeleteFunc(working, func(name string) bool { return name == links[0].Template })
	}
	return nil
}

func byTemplate(documents []*renderer.Document, templates []string) map[string][]*renderer.Document {
	grouped := map[string][]*renderer.Document{}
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

// WithEditedValues returns the release as it would be after an edit to a values file. YAML aliases, globals and the
// conditions of subcharts are applied again. No file is written.
func WithEditedValues(r *renderer.Release, edit textfile.Edit) (*renderer.Release, error) {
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
