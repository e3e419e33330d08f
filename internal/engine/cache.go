package engine

import (
	"fmt"
	"io/fs"
	"path/filepath"

	"k8s.io/utils/lru"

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
	// Recent, if set, keeps loaded charts for longer than this Cache lives, so that they need not be parsed again.
	Recent *RecentCharts

	charts     once.PerKey[chartKey, *renderer.Chart]
	manifests  once.PerKey[manifestKey, manifest]
	siblings   once.PerKey[siblingKey, []map[string]any]
	validators once.PerKey[string, *validate.Validator]
	clusters   once.PerKey[fileKey, *admission.Cluster]
	registries once.PerKey[images.Settings, *images.Client]
}

type (
	// A fileKey identifies a file. It includes the file system, because --since reads files of the same names from an
	// earlier git revision.
	fileKey struct {
		files fs.FS
		name  string
	}
	chartKey struct {
		fileKey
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
	c.charts.Forget(chartKey{fileKey{files, name}, helm})
}

// CRDs returns the CustomResourceDefinitions among the manifests of an input.
func (c *Cache) CRDs(files fs.FS, in Input) ([]map[string]any, error) {
	documents, err := c.documents(files, in)
	return judge.CRDs(documents), err
}

func (c *Cache) chart(files fs.FS, name string, helm int) (*renderer.Chart, error) {
	return c.charts.Do(chartKey{fileKey{files, name}, helm}, func() (*renderer.Chart, error) {
		if c.Recent != nil {
			return c.Recent.load(files, name, helm)
		}
		return renderer.LoadFS(files, name, helm)
	})
}

// documents returns the documents of all the manifests of an input.
func (c *Cache) documents(files fs.FS, in Input) (documents []*renderer.Document, err error) {
	for _, name := range in.Manifests {
		m, err := c.manifest(files, in, name)
		if err != nil {
			return nil, err
		}
		documents = append(documents, m.documents...)
	}
	return documents, nil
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

// RecentCharts keeps the most recently loaded charts for the language server, whose files change between jobs. A kept
// chart is read again, but only its changed files are parsed again.
type RecentCharts struct{ charts *lru.Cache }

// NewRecentCharts returns a RecentCharts that keeps up to size charts.
func NewRecentCharts(size int) *RecentCharts { return &RecentCharts{lru.New(size)} }

func (c *RecentCharts) load(files fs.FS, name string, helm int) (chart *renderer.Chart, err error) {
	key := chartKey{fileKey{name: name}, helm} // each check has a new file system
	if earlier, isKept := c.charts.Get(key); isKept {
		chart, err = earlier.(*renderer.Chart).Reload(files, name)
	} else {
		chart, err = renderer.LoadFS(files, name, helm)
	}
	if err == nil {
		c.charts.Add(key, chart)
	}
	return chart, err
}
