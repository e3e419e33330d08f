package engine

import (
	"fmt"
	"io/fs"
	"path/filepath"

	"helm-validate/internal/base/download"
	"helm-validate/internal/base/once"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/engine/admission"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// A Cache keeps what several jobs would each have to read. The zero value is ready for use.
type Cache struct {
	// Charts, if set, has what earlier caches have loaded.
	Charts *Charts

	charts     once.PerKey[loadedChartKey, *renderer.Chart]
	manifests  once.PerKey[manifestKey, manifest]
	validators once.PerKey[string, *validate.Validator]
	clusters   once.PerKey[fileKey, *admission.Cluster]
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
		// rendered is set if documents are placed in the templates that they name.
		rendered bool
	}
	manifest struct {
		file      *renderer.File
		documents []*renderer.Document
	}
)

// ForgetChart lets go of a chart whose jobs are done.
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

// validator keeps the schemas that a validator has fetched and compiled.
func (c *Cache) validator(options validate.Options) (*validate.Validator, error) {
	return c.validators.Do(fmt.Sprintf("%#v", options), func() (*validate.Validator, error) { return validate.New(options) })
}
