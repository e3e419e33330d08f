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
	// FilesSize returns an upper bound on the space that the chart's files take in the Secret in which Helm stores a
	// release.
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
func (x *Index) Reload(files fs.FS, name string) (*Index, error) {
	info, err := fs.Stat(files, name)
	if err != nil {
		return nil, err
	}
	next := &Index{Helm: x.Helm, Reloaded: x.Top != nil, Templates: map[string]*Template{}}
	next.FilesSize = sync.OnceValue(next.measureFiles)
	next.blankAnalysis = sync.OnceValue(func() *flow.Analysis { return flow.New(next.Top.Chart) })
	var loaded *helmsdk.Chart
	var folder string
	if info.IsDir() {
		folder = filepath.ToSlash(filepath.Clean(name))
		loaded, err = helmsdk.LoadFolder(x.Helm, files, folder, cmp.Or(x.Top, &Component{}).Loaded)
	} else {
		loaded, folder, err = x.loadArchive(files, name)
	}
	if err != nil {
		return nil, &LoadError{folder, loaded, err}
	} else if next.Reloaded {
		loaded.Remember() // a chart that was edited once will probably be edited again
	}
	top := &flow.Chart{Name: loaded.Name, Path: loaded.Name}
	next.Top = next.index(&Component{Chart: top, Loaded: loaded, Folder: folder}, x)
	return next, nil
}

// loadArchive loads a packaged chart. It also returns the folder name to show for it: shop.tgz/shop for a
// file, or the reference, such as repo/shop, for a download.
func (x *Index) loadArchive(files fs.FS, name string) (loaded *helmsdk.Chart, folder string, err error) {
	archive, err := files.Open(name)
	if err != nil {
		return &helmsdk.Chart{}, name, err
	}
	defer archive.Close()
	loaded, err = x.Helm.LoadArchive(archive)
	isFile := strings.HasSuffix(name, ".tgz") || strings.HasSuffix(name, ".tar.gz")
	if isFile && !strings.Contains(name, "://") {
		name = path.Join(filepath.ToSlash(name), loaded.Name)
	}
	return loaded, name, err
}

// Name returns the name in Chart.yaml.
func (x *Index) Name() string { return x.Top.Name }

// Library reports whether the chart only holds helpers for other charts.
func (x *Index) Library() bool { return x.Top.Loaded.Library }

// index fills in the files, templates and subcharts of a component. It reuses unchanged parts of the earlier index, but
// keeps no pointer to that index, so that old versions can be garbage collected.
func (x *Index) index(c *Component, earlier *Index) *Component {
	c.Files = map[string]*textfile.File{}
	for _, raw := range c.Loaded.Files {
		if !strings.HasPrefix(raw.Name, "charts/") {
			x.addFile(c, raw, earlier)
		}
	}
	if file := c.Files["values.yaml"]; file != nil {
		c.Defaults = FileLayer(file, c.Loaded.Defaults)
	}
	c.schemas = &once.PerKey[bool, Schema]{}
	if old := earlier.componentAt(c.Path); old != nil {
		if c.hasSame(old, SchemaFile) {
			c.schemas = old.schemas
		}
		if c.hasSame(old, "values.yaml") {
			c.Defaults.Trees = old.Defaults.Trees
		}
	}
	for _, loaded := range c.Loaded.Subcharts {
		for _, dependency := range dependenciesOn(loaded, c.Loaded) {
			name := cmp.Or(dependency.Alias, loaded.Name)
			c.Children = append(c.Children, x.index(&Component{
				Chart:  &flow.Chart{Name: name, Path: c.Path + "/charts/" + name, Prefix: c.Prefix.Child(name)},
				Loaded: loaded, Dependency: dependency, Parent: c,
				Folder: InFolder(c.Folder, folderOf(loaded, c.Loaded)),
			}, earlier))
		}
	}
	slices.SortFunc(c.Children, func(a, b *Component) int { return cmp.Compare(a.Name, b.Name) })
	for _, subchart := range c.Children {
		c.Subcharts = append(c.Subcharts, subchart.Chart)
	}
	return c
}

// addFile adds one of a component's own files, and indexes it if it is a template.
func (x *Index) addFile(c *Component, raw helmsdk.File, earlier *Index) {
	file := &textfile.File{Path: InFolder(c.Folder, raw.Name), Text: string(raw.Data)}
	if raw.Name == "values.yaml" || strings.HasPrefix(raw.Name, "crds/") {
		file = textfile.New(file.Path, file.Text)
	}
	file.Downloaded = c.isDownloaded()
	c.Files[raw.Name] = file
	parsed := gotemplate.New(c.Path+"/"+raw.Name, file.Text)
	if !strings.HasPrefix(raw.Name, "templates/") || c.Loaded.Library && !parsed.Partial() {
		return
	}
	t := &Template{Template: parsed, File: file, Component: c}
	if old := earlier.Templates[t.Name]; old != nil && old.Text == t.Text {
		t.Template, t.Instrumented = old.Template, old.Instrumented
		file.Text = old.Text
	} else {
		t.Instrumented = sync.OnceValues(func() (*trace.Instrumented, error) { return trace.Instrument(parsed) })
	}
	x.Templates[t.Name] = t
	c.Templates = append(c.Templates, t.Template)
}

// componentAt returns the component with a path such as shop/charts/db, or nil.
func (x *Index) componentAt(path string) *Component {
	for c := range x.Top.All {
		if c.Path == path {
			return c
		}
	}
	return nil
}

// hasSame reports whether both components have a file, with the same text.
func (c *Component) hasSame(other *Component, file string) bool {
	return c.Files[file] != nil && other.Files[file] != nil && c.Files[file].Text == other.Files[file].Text
}

// InFolder joins a folder and a name. Unlike path.Join, it keeps the double slash in oci://.
func InFolder(folder, name string) string {
	if folder == "." {
		return name
	}
	return strings.TrimSuffix(folder, "/") + "/" + name
}

// All yields the chart and all its subcharts, parents first. It yields nothing for a nil Component.
func (c *Component) All(yield func(*Component) bool) { c.walk(yield) }

func (c *Component) walk(yield func(*Component) bool) bool {
	stops := func(subchart *Component) bool { return !subchart.walk(yield) }
	return c == nil || yield(c) && !slices.ContainsFunc(c.Children, stops)
}

// isDownloaded reports whether the component, or a chart that contains it, comes from a chart repository.
func (c *Component) isDownloaded() bool {
	repository := c.Dependency.Repository
	return c.Parent != nil && (repository != "" && !strings.HasPrefix(repository, "file://") || c.Parent.isDownloaded())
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
