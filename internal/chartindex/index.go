// Package chartindex holds a loaded chart: its subcharts, files and templates, and whatever can be
// worked out from those without values. All releases of a chart share one index.
package chartindex

import (
	"cmp"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"helm-validate/internal/base/once"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/template/trace"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/helmsdk"
)

// A Chart is read once, and can then be rendered any number of times, also concurrently.
type Index struct {
	Helm helmsdk.Helm
	Top  *Component
	// Templates is the chart's file index, by Helm's names: shop/charts/db/templates/a.yaml.
	Templates map[string]*Template
	FilesSize func() int
	// Reloaded is set if the parse trees of most templates are at hand from an earlier load.
	Reloaded bool
	OwnAPIs  once.PerKey[string, []string]
	// blankAnalysis knows the helpers, and has run nothing. Each of analyses has run one template.
	blankAnalysis func() *flow.Analysis
	analyses      once.PerKey[string, *flow.Analysis]
}

// A Component is the top chart, or a subchart under one of its aliases.
type Component struct {
	*flow.Chart
	Loaded     *helmsdk.Chart
	Dependency helmsdk.Dependency
	Parent     *Component
	Children   []*Component
	Files      map[string]*textfile.File // by their names in the chart; those of subcharts are left out
	Defaults   Layer
	schemas    *once.PerKey[bool, Schema] // values.schema.json, compiled with and without remote parts
	Folder     string                     // as the user can open it
}

type Template struct {
	*gotemplate.Template
	File         *textfile.File
	Component    *Component
	Instrumented func() (*trace.Instrumented, error)
}

// Reload returns the chart as it is now, and spares the work on what has not
// changed. It is for the command alone.
func (c *Index) Reload(files fs.FS, name string) (*Index, error) {
	earlier := c
	info, err := fs.Stat(files, name)
	if err != nil {
		return nil, err
	}
	c = &Index{Helm: earlier.Helm, Reloaded: earlier.Top != nil, Templates: map[string]*Template{}}
	c.FilesSize = sync.OnceValue(c.measureFiles)
	c.blankAnalysis = sync.OnceValue(func() *flow.Analysis { return flow.New(c.Top.Chart) })
	var loaded *helmsdk.Chart
	var folder string
	if info.IsDir() {
		folder = filepath.ToSlash(filepath.Clean(name))
		if c.Reloaded {
			loaded = earlier.Top.Loaded
		}
		loaded, err = c.Helm.LoadFolder(files, folder, loaded)
	} else {
		loaded, folder, err = c.loadArchive(files, name)
	}
	if err != nil {
		return nil, &LoadError{folder, loaded, err}
	} else if c.Reloaded {
		loaded.Remember() // a chart that is edited once will be again
	}
	c.Top = c.index(&Component{Chart: &flow.Chart{Name: loaded.Name, Path: loaded.Name}, Loaded: loaded, Folder: folder}, earlier)
	return c, nil
}

// loadArchive also returns what to call the top of the chart: shop.tgz/shop for a file,
// and for a download the reference itself, such as repo/shop.
func (c *Index) loadArchive(files fs.FS, name string) (loaded *helmsdk.Chart, folder string, err error) {
	archive, err := files.Open(name)
	if err != nil {
		return &helmsdk.Chart{}, name, err
	}
	defer archive.Close()
	loaded, err = c.Helm.LoadArchive(archive)
	if isFile := strings.HasSuffix(name, ".tgz") || strings.HasSuffix(name, ".tar.gz"); isFile && !strings.Contains(name, "://") {
		name = path.Join(filepath.ToSlash(name), loaded.Name)
	}
	return loaded, name, err
}

// Name is that in Chart.yaml.
func (c *Index) Name() string { return c.Top.Name }

// Library reports whether the chart only holds helpers for other charts.
func (c *Index) Library() bool { return c.Top.Loaded.Library }

// index takes nothing from the earlier chart that refers to it, which would keep each version alive.
func (c *Index) index(u *Component, earlier *Index) *Component {
	u.Files = map[string]*textfile.File{}
	for _, raw := range u.Loaded.Files {
		if strings.HasPrefix(raw.Name, "charts/") {
			continue
		}
		file := &textfile.File{Path: InFolder(u.Folder, raw.Name), Text: string(raw.Data)}
		if raw.Name == "values.yaml" || strings.HasPrefix(raw.Name, "crds/") {
			file = textfile.New(file.Path, file.Text)
		}
		file.Downloaded = u.isDownloaded()
		u.Files[raw.Name] = file
		t := &Template{Template: gotemplate.New(u.Path+"/"+raw.Name, file.Text), File: file, Component: u}
		if strings.HasPrefix(raw.Name, "templates/") && (t.Partial() || !u.Loaded.Library) {
			if old := earlier.Templates[t.Name]; old != nil && old.Text == t.Text {
				t.Template, t.Instrumented, file.Text = old.Template, old.Instrumented, old.Text
			} else {
				t.Instrumented = lazyInstrumented(t.Template)
			}
			c.Templates[t.Name], u.Templates = t, append(u.Templates, t.Template)
		}
	}
	if file := u.Files["values.yaml"]; file != nil {
		u.Defaults = FileLayer(file, u.Loaded.Defaults)
	}
	u.schemas = &once.PerKey[bool, Schema]{}
	if old := earlier.unitAt(u.Path); old != nil {
		if u.hasSame(old, SchemaFile) {
			u.schemas = old.schemas
		}
		if u.hasSame(old, "values.yaml") {
			u.Defaults.Trees = old.Defaults.Trees
		}
	}
	for _, loaded := range u.Loaded.Subcharts {
		for _, dependency := range dependenciesOn(loaded, u.Loaded) {
			name := cmp.Or(dependency.Alias, loaded.Name)
			u.Children = append(u.Children, c.index(&Component{
				Chart:  &flow.Chart{Name: name, Path: u.Path + "/charts/" + name, Prefix: u.Prefix.Child(name)},
				Loaded: loaded, Dependency: dependency, Parent: u,
				Folder: InFolder(u.Folder, folderOf(loaded, u.Loaded)),
			}, earlier))
		}
	}
	slices.SortFunc(u.Children, func(a, b *Component) int { return cmp.Compare(a.Name, b.Name) })
	for _, subchart := range u.Children {
		u.Subcharts = append(u.Subcharts, subchart.Chart)
	}
	return u
}

func lazyInstrumented(t *gotemplate.Template) func() (*trace.Instrumented, error) {
	return sync.OnceValues(func() (*trace.Instrumented, error) { return trace.Instrument(t) })
}

// unitAt takes a path such as shop/charts/db, and may return nil.
func (c *Index) unitAt(path string) *Component {
	if c.Top != nil {
		for u := range c.Top.All {
			if u.Path == path {
				return u
			}
		}
	}
	return nil
}

func (u *Component) hasSame(other *Component, file string) bool {
	return u.Files[file] != nil && other.Files[file] != nil && u.Files[file].Text == other.Files[file].Text
}

// InFolder does not clean the path, which would spoil oci://.
func InFolder(folder, name string) string {
	if folder == "." {
		return name
	}
	return strings.TrimSuffix(folder, "/") + "/" + name
}

// All yields the chart and all its subcharts, parents first.
func (u *Component) All(yield func(*Component) bool) { u.walk(yield) }

func (u *Component) walk(yield func(*Component) bool) bool {
	return yield(u) && !slices.ContainsFunc(u.Children, func(subchart *Component) bool { return !subchart.walk(yield) })
}
func (u *Component) isDownloaded() bool {
	repository := u.Dependency.Repository
	return u.Parent != nil && (repository != "" && !strings.HasPrefix(repository, "file://") || u.Parent.isDownloaded())
}

// A LoadError is returned if the chart exists and Helm refuses to load it.
type LoadError struct {
	Folder string
	// Partial has the files that Helm read before it failed.
	Partial *helmsdk.Chart
	error
}

// Unwrap returns Helm's error.
func (e *LoadError) Unwrap() error { return e.error }
