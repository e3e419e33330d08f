package engine

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"

	"helm-validate/internal/base/download"
	"helm-validate/internal/base/images"
	"helm-validate/internal/base/once"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/engine/admission"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// A Cache holds the charts, manifests and validators that several jobs share. The zero value is ready for use.
type Cache struct {
	// Charts, if set, keeps loaded charts for longer than this Cache lives, so that they need not be parsed again.
	Charts *Charts

	charts     once.PerKey[loadedChartKey, *renderer.Chart]
	manifests  once.PerKey[manifestKey, manifest]
	validators once.PerKey[string, *validate.Validator]
	clusters   once.PerKey[fileKey, *admission.Cluster]
	registries once.PerKey[images.Settings, *images.Client]
}

type (
	// A fileKey includes the file system, since --since reads the same names from an earlier revision.
	fileKey struct {
		files fs.FS
		name  string
	}
	loadedChartKey struct {
		fileKey
		helm int
	}
	chartKey struct {
		name string
		helm int
	}
	manifestKey struct {
		fileKey
		// rendered is set if the file is Helm's output, whose "# Source:" comments name the templates.
		rendered bool
	}
	manifest struct {
		file      *renderer.File
		documents []*renderer.Document
	}
)

// ForgetChart drops a chart from the cache. Call it when the chart's jobs are done.
func (c *Cache) ForgetChart(files fs.FS, name string, helm int) {
	c.charts.Forget(loadedChartKey{fileKey{files, name}, helm})
}

// CRDs returns the CustomResourceDefinitions among the manifests of an input.
func (c *Cache) CRDs(files fs.FS, in Input) (crds []map[string]any, err error) {
	for _, name := range in.Manifests {
		m, err := c.manifest(files, in, name)
		if err != nil {
			return nil, err
		}
		crds = append(crds, judge.CRDs(m.documents)...)
	}
	return crds, nil
}

func (c *Cache) chart(files fs.FS, name string, helm int) (*renderer.Chart, error) {
	return c.charts.Do(loadedChartKey{fileKey{files, name}, helm}, func() (*renderer.Chart, error) {
		return c.Charts.load(files, chartKey{name, helm})
	})
}

func (c *Cache) manifest(files fs.FS, in Input, name string) (manifest, error) {
	key := manifestKey{fileKey{files, name}, name == Stdin || in.Chart != ""}
	return c.manifests.Do(key, func() (manifest, error) {
		shown := filepath.ToSlash(filepath.Clean(name))
		if name == Stdin {
			shown = "stdin"
		} else if download.IsURL(name) {
			shown = name
		}
		content, err := vfs.ReadFile(files, name, vfs.MaxManifests)
		file := textfile.New(shown, string(content))
		if key.rendered {
			return manifest{file, renderer.ReadStream(file)}, err
		}
		return manifest{file, renderer.ReadManifests(file)}, err
	})
}

// validator returns a shared validator, so that each schema is fetched and compiled only once.
func (c *Cache) validator(options validate.Options) (*validate.Validator, error) {
	return c.validators.Do(fmt.Sprintf("%#v", options), func() (*validate.Validator, error) {
		return validate.New(options)
	})
}

// Charts keeps the most recently loaded charts for the language server, whose files change between jobs. A kept
// chart is read again, but only its changed files are parsed again. The zero value is ready for use.
type Charts struct {
	mutex sync.Mutex
	// recent is ordered from oldest to newest.
	recent []keptChart
}

type keptChart struct {
	key   chartKey
	chart *renderer.Chart
}

const mostChartsKept = 8

// load loads a chart. It may be called on a nil receiver, which disables caching.
func (c *Charts) load(files fs.FS, key chartKey) (chart *renderer.Chart, err error) {
	if c == nil {
		return renderer.LoadFS(files, key.name, key.helm)
	} else if earlier := c.find(key); earlier != nil {
		chart, err = earlier.Reload(files, key.name)
	} else {
		chart, err = renderer.LoadFS(files, key.name, key.helm)
	}
	if err == nil {
		c.keep(key, chart)
	}
	return chart, err
}

func (c *Charts) find(key chartKey) *renderer.Chart {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if i := slices.IndexFunc(c.recent, func(kept keptChart) bool { return kept.key == key }); i >= 0 {
		return c.recent[i].chart
	}
	return nil
}

func (c *Charts) keep(key chartKey, chart *renderer.Chart) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.recent = slices.DeleteFunc(c.recent, func(kept keptChart) bool { return kept.key == key })
	c.recent = append(c.recent, keptChart{key, chart})
	c.recent = slices.Delete(c.recent, 0, max(len(c.recent)-mostChartsKept, 0))
}
