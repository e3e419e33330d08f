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

// An Index is a loaded chart with its subcharts. It is safe for concurrent use.
type Index struct {
	Helm helmsdk.Helm
	Top  *Component
	// Templates is keyed by Helm's names, such as shop/charts/db/templates/a.yaml.
	Templates map[string]*Template
	// FilesSize returns an upper bound on the space that the chart's files take in a stored release.
	FilesSize func() int
	// Reloaded is set if the index reuses an earlier load of the chart, so that most templates are already parsed.
	Reloaded bool
	// OwnAPIs caches the APIs that the chart's CRDs add, for each set of enabled subcharts.
	OwnAPIs once.PerKey[string, []string]
	// blankAnalysis returns an analysis that has indexed the helpers but analysed no template. analyses caches the
	// results of AnalysisOf.
	blankAnalysis func() *flow.Analysis
	analyses      once.PerKey[string, *flow.Analysis]
}

// A Component is the top chart or one use of a subchart. A subchart with several aliases is several Components.
type Component struct {
	*flow.Chart
	Loaded     *helmsdk.Chart
	Dependency helmsdk.Dependency
	Parent     *Component
	Children   []*Component
	Files      map[string]*textfile.File // by name within the chart; excludes subcharts
	Defaults   Layer
	schemas    *once.PerKey[bool, Schema] // keyed by whether remote $refs are fetched
	Folder     string                     // the chart's path, as reports show it
}

// A Template is a template file of one component.
type Template struct {
	*gotemplate.Template
	File         *textfile.File
	Component    *Component
	Instrumented func() (*trace.Instrumented, error)
}

// Reload loads a chart, and reuses the receiver's work for the files that have not changed. For a first load,
// only the receiver's Helm needs to be set.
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
		loaded, err = helmsdk.LoadFolder(c.Helm, files, folder, loaded)
	} else {
		loaded, folder, err = c.loadArchive(files, name)
	}
	if err != nil {
		return nil, &LoadError{folder, loaded, err}
	} else if c.Reloaded {
		loaded.Remember() // a chart that was edited once will probably be edited again
	}
	top := &flow.Chart{Name: loaded.Name, Path: loaded.Name}
	c.Top = c.index(&Component{Chart: top, Loaded: loaded, Folder: folder}, earlier)
	return c, nil
}

// loadArchive loads a packaged chart. It also returns the folder name to show for it: shop.tgz/shop for a
// file, or the reference, such as repo/shop, for a download.
func (c *Index) loadArchive(files fs.FS, name string) (loaded *helmsdk.Chart, folder string, err error) {
	archive, err := files.Open(name)
	if err != nil {
		return &helmsdk.Chart{}, name, err
	}
	defer archive.Close()
	loaded, err = c.Helm.LoadArchive(archive)
	isFile := strings.HasSuffix(name, ".tgz") || strings.HasSuffix(name, ".tar.gz")
	if isFile && !strings.Contains(name, "://") {
		name = path.Join(filepath.ToSlash(name), loaded.Name)
	}
	return loaded, name, err
}

// Name returns the name in Chart.yaml.
func (c *Index) Name() string { return c.Top.Name }

// Library reports whether the chart only holds helpers for other charts.
func (c *Index) Library() bool { return c.Top.Loaded.Library }

// index fills in the files, templates and subcharts of u. It reuses unchanged parts of the earlier index, but
// keeps no pointer to that index, so that old versions can be garbage collected.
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
				t.Template = old.Template
				t.Instrumented = old.Instrumented
				file.Text = old.Text
			} else {
				t.Instrumented = lazyInstrumented(t.Template)
			}
			c.Templates[t.Name] = t
			u.Templates = append(u.Templates, t.Template)
		}
	}
	if file := u.Files["values.yaml"]; file != nil {
		u.Defaults = FileLayer(file, u.Loaded.Defaults)
	}
	u.schemas = &once.PerKey[bool, Schema]{}
	if old := earlier.componentAt(u.Path); old != nil {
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

// componentAt returns the component with a path such as shop/charts/db, or nil.
func (c *Index) componentAt(path string) *Component {
	for u := range c.Top.All {
		if u.Path == path {
			return u
		}
	}
	return nil
}

func (u *Component) hasSame(other *Component, file string) bool {
	return u.Files[file] != nil && other.Files[file] != nil && u.Files[file].Text == other.Files[file].Text
}

// InFolder joins a folder and a name. Unlike path.Join, it keeps the double slash in oci://.
func InFolder(folder, name string) string {
	if folder == "." {
		return name
	}
	return strings.TrimSuffix(folder, "/") + "/" + name
}

// All yields the chart and all its subcharts, parents first. It yields nothing if u is nil.
func (u *Component) All(yield func(*Component) bool) { u.walk(yield) }

func (u *Component) walk(yield func(*Component) bool) bool {
	stops := func(subchart *Component) bool { return !subchart.walk(yield) }
	return u == nil || yield(u) && !slices.ContainsFunc(u.Children, stops)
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
