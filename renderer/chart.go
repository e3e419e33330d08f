package renderer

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
	"helm-validate/internal/base/vfs"
	"helm-validate/renderer/internal/helmsdk"
	"helm-validate/renderer/internal/trace"
)

// A Chart is read once, and can then be rendered any number of times, also concurrently.
type Chart struct {
	helm helmsdk.Helm
	top  *unit
	// templates is the chart's file index, by Helm's names: shop/charts/db/templates/a.yaml.
	templates map[string]*template
	filesSize func() int
	// reloaded is set if the parse trees of most templates are at hand from an earlier load.
	reloaded bool
	ownAPIs  once.PerKey[string, []string]
	// blankAnalysis knows the helpers, and has run nothing. Each of analyses has run one template.
	blankAnalysis func() *flow.Analysis
	analyses      once.PerKey[string, *flow.Analysis]
}

// A unit is the top chart, or a subchart under one of its aliases.
type unit struct {
	*flow.Chart
	loaded     *helmsdk.Chart
	dependency helmsdk.Dependency
	parent     *unit
	subcharts  []*unit
	files      map[string]*File // by their names in the chart; those of subcharts are left out
	defaults   parsedLayer
	schemas    *once.PerKey[bool, valuesSchema] // values.schema.json, compiled with and without remote parts
	folder     string                           // as the user can open it
}

type template struct {
	*gotemplate.Template
	file *File
	unit *unit
	twin func() (*trace.Instrumented, error)
}

// Load reads a chart from a folder or an archive, with the SDK of Helm 3 or Helm 4.
// The error is a [*Failure] if the chart is there, and Helm refuses it.
func Load(location string, helmVersion int) (*Chart, error) {
	return LoadFS(vfs.Host{}, location, helmVersion)
}

// LoadFS is [Load] for any file system. The chart's files are named from its name on.
func LoadFS(files fs.FS, name string, helmVersion int) (*Chart, error) {
	return (&Chart{helm: helmsdk.Version(helmVersion)}).Reload(files, name)
}

// Reload returns the chart as it is now, and spares the work on what has not
// changed. It is for the command alone.
func (c *Chart) Reload(files fs.FS, name string) (*Chart, error) {
	earlier := c
	info, err := fs.Stat(files, name)
	if err != nil {
		return nil, err
	}
	c = &Chart{helm: earlier.helm, reloaded: earlier.top != nil, templates: map[string]*template{}}
	c.filesSize = sync.OnceValue(c.measureFiles)
	c.blankAnalysis = sync.OnceValue(func() *flow.Analysis { return flow.New(c.top.Chart) })
	var loaded *helmsdk.Chart
	var folder string
	if info.IsDir() {
		folder = filepath.ToSlash(filepath.Clean(name))
		if c.reloaded {
			loaded = earlier.top.loaded
		}
		loaded, err = c.helm.LoadFolder(files, folder, loaded)
	} else {
		loaded, folder, err = c.loadArchive(files, name)
	}
	if err != nil {
		return nil, loadFailure(folder, loaded, err)
	} else if c.reloaded {
		loaded.Remember() // a chart that is edited once will be again
	}
	c.top = c.index(&unit{Chart: &flow.Chart{Name: loaded.Name, Path: loaded.Name}, loaded: loaded, folder: folder}, earlier)
	return c, nil
}

// loadArchive also returns what to call the top of the chart: shop.tgz/shop for a file,
// and for a download the reference itself, such as repo/shop.
func (c *Chart) loadArchive(files fs.FS, name string) (loaded *helmsdk.Chart, folder string, err error) {
	archive, err := files.Open(name)
	if err != nil {
		return &helmsdk.Chart{}, name, err
	}
	defer archive.Close()
	loaded, err = c.helm.LoadArchive(archive)
	if isFile := strings.HasSuffix(name, ".tgz") || strings.HasSuffix(name, ".tar.gz"); isFile && !strings.Contains(name, "://") {
		name = path.Join(filepath.ToSlash(name), loaded.Name)
	}
	return loaded, name, err
}

// loadPacked loads an archive that is in memory.
func loadPacked(archive []byte, name string, helmVersion int) (*Chart, error) {
	var files vfs.Overlay
	files.Add(name, archive)
	return LoadFS(&files, name, helmVersion)
}

// Name is that in Chart.yaml.
func (c *Chart) Name() string { return c.top.Name }

// Library reports whether the chart only holds helpers for other charts.
func (c *Chart) Library() bool { return c.top.loaded.Library }

// index takes nothing from the earlier chart that refers to it, which would keep each version alive.
func (c *Chart) index(u *unit, earlier *Chart) *unit {
	u.files = map[string]*File{}
	for _, raw := range u.loaded.Files {
		if strings.HasPrefix(raw.Name, "charts/") {
			continue
		}
		file := &File{Path: inFolder(u.folder, raw.Name), Text: string(raw.Data)}
		if raw.Name == "values.yaml" || strings.HasPrefix(raw.Name, "crds/") {
			file = NewFile(file.Path, file.Text)
		}
		file.downloaded = u.isDownloaded()
		u.files[raw.Name] = file
		t := &template{Template: gotemplate.New(u.Path+"/"+raw.Name, file.Text), file: file, unit: u}
		if strings.HasPrefix(raw.Name, "templates/") && (t.Partial() || !u.loaded.Library) {
			if old := earlier.templates[t.Name]; old != nil && old.Text == t.Text {
				t.Template, t.twin, file.Text = old.Template, old.twin, old.Text
			} else {
				t.twin = lazyTwin(t.Template)
			}
			c.templates[t.Name], u.Templates = t, append(u.Templates, t.Template)
		}
	}
	if file := u.files["values.yaml"]; file != nil {
		u.defaults = parsedFile(file, u.loaded.Defaults)
	}
	u.schemas = &once.PerKey[bool, valuesSchema]{}
	if old := earlier.unitAt(u.Path); old != nil {
		if u.hasSame(old, schemaFile) {
			u.schemas = old.schemas
		}
		if u.hasSame(old, "values.yaml") {
			u.defaults.trees = old.defaults.trees
		}
	}
	for _, loaded := range u.loaded.Subcharts {
		for _, dependency := range dependenciesOn(loaded, u.loaded) {
			name := cmp.Or(dependency.Alias, loaded.Name)
			u.subcharts = append(u.subcharts, c.index(&unit{
				Chart:  &flow.Chart{Name: name, Path: u.Path + "/charts/" + name, Prefix: u.Prefix.Child(name)},
				loaded: loaded, dependency: dependency, parent: u,
				folder: inFolder(u.folder, folderOf(loaded, u.loaded)),
			}, earlier))
		}
	}
	slices.SortFunc(u.subcharts, func(a, b *unit) int { return cmp.Compare(a.Name, b.Name) })
	for _, subchart := range u.subcharts {
		u.Subcharts = append(u.Subcharts, subchart.Chart)
	}
	return u
}

func lazyTwin(t *gotemplate.Template) func() (*trace.Instrumented, error) {
	return sync.OnceValues(func() (*trace.Instrumented, error) { return trace.Instrument(t) })
}

// unitAt takes a path such as shop/charts/db, and may return nil.
func (c *Chart) unitAt(path string) *unit {
	if c.top != nil {
		for u := range c.top.units {
			if u.Path == path {
				return u
			}
		}
	}
	return nil
}

func (u *unit) hasSame(other *unit, file string) bool {
	return u.files[file] != nil && other.files[file] != nil && u.files[file].Text == other.files[file].Text
}

// inFolder does not clean the path, which would spoil oci://.
func inFolder(folder, name string) string {
	if folder == "." {
		return name
	}
	return strings.TrimSuffix(folder, "/") + "/" + name
}

// units yields the chart and all its subcharts, parents first.
func (u *unit) units(yield func(*unit) bool) { u.walk(yield) }

func (u *unit) walk(yield func(*unit) bool) bool {
	return yield(u) && !slices.ContainsFunc(u.subcharts, func(subchart *unit) bool { return !subchart.walk(yield) })
}
