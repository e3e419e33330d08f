package helmsdk

import (
	"bytes"
	"io"
	"maps"
	"slices"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
)

// helm4 has the same logic as helm3. The code is repeated because the two SDKs share no types.
type helm4 struct{}

func (helm4) ParseValues(content []byte) (map[string]any, error) {
	return loader.LoadValues(bytes.NewReader(content))
}

func (helm4) limits() (file, total int64) {
	return archive.MaxDecompressedChartSize, archive.MaxDecompressedChartSize
}

func (h helm4) loadFiles(files []File) (*Chart, error) {
	buffered := make([]*archive.BufferedFile, len(files))
	for i, file := range files {
		buffered[i] = &archive.BufferedFile{Name: file.Name, Data: file.Data}
	}
	loaded, err := loader.LoadFiles(buffered)
	return h.describe(loaded), err
}

func (h helm4) LoadArchive(packed io.Reader) (*Chart, error) {
	loaded, err := loader.LoadArchive(packed)
	return h.describe(loaded), err
}

func (h helm4) describe(c *chart.Chart) *Chart {
	if c == nil {
		return &Chart{}
	}
	described := &Chart{Defaults: c.Values}
	described.Prepare = func(values map[string]any, release Release) (*Prepared, error) {
		return h.prepare(c, values, release)
	}
	for _, file := range c.Raw {
		described.Files = append(described.Files, File{file.Name, file.Data})
	}
	for _, subchart := range c.Dependencies() {
		described.Subcharts = append(described.Subcharts, h.describe(subchart))
	}
	if m := c.Metadata; m != nil {
		described.Name = m.Name
		described.Version = m.Version
		described.AppVersion = m.AppVersion
		described.KubeVersion, described.Library = m.KubeVersion, m.Type == "library"
		for _, d := range m.Dependencies {
			if d != nil {
				described.Dependencies = append(described.Dependencies, Dependency(*d))
			}
		}
	}
	return described
}

func (h helm4) prepare(loaded *chart.Chart, values map[string]any, release Release) (*Prepared, error) {
	c := h.clone(loaded, loaded.Name(), func(*chart.Chart, string) {})
	c.Metadata.Version = release.chartVersion(c.Metadata.Version)
	if release.Defaults != nil {
		c.Values = release.Defaults
	}
	if err := chartutil.ProcessDependencies(c, values); err != nil {
		return nil, err
	}
	kubeVersion, err := common.ParseKubeVersion(release.KubeVersion)
	if err != nil {
		return nil, err
	}
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.KubeVersion, capabilities.APIVersions = *kubeVersion, release.APIVersions
	top, err := util.ToRenderValuesWithSchemaValidation(c, values, common.ReleaseOptions{
		Name: release.Name, Namespace: release.Namespace, Revision: release.Revision,
		IsUpgrade: release.Upgrade, IsInstall: !release.Upgrade,
	}, capabilities, true)
	if err != nil {
		return nil, err
	}
	prepared := &Prepared{Values: top["Values"].(common.Values), Enabled: map[string]bool{}}
	h.clone(c, c.Name(), func(_ *chart.Chart, path string) { prepared.Enabled[path] = true })
	prepared.render = func(in Input, apis []string) (Texts, error) {
		edited := h.clone(c, c.Name(), func(c *chart.Chart, path string) {
			c.Templates = h.replace(c.Templates, path, in.Sources, false)
			c.Files = h.replace(c.Files, path, in.Sources, !in.OmitFiles)
		})
		scope, extended := maps.Clone(top), *capabilities
		extended.APIVersions = slices.Concat(capabilities.APIVersions, apis)
		scope["Capabilities"] = &extended
		scope["Values"] = common.Values(in.Values)
		scope["Release"] = maps.Clone(top["Release"].(map[string]any))
		return engine.RenderWithClientProvider(edited, scope, in.Lookup)
	}
	return prepared, nil
}

func (helm4) replace(files []*common.File, path string, sources Texts, keepOthers bool) (replaced []*common.File) {
	for _, file := range files {
		if text, given := sources[path+"/"+file.Name]; given {
			replaced = append(replaced, &common.File{Name: file.Name, Data: []byte(text)})
		} else if keepOthers {
			replaced = append(replaced, file)
		}
	}
	return replaced
}

// clone copies every part of a chart that Helm modifies when it resolves dependencies. It calls visit for
// each copied chart.
func (h helm4) clone(c *chart.Chart, path string, visit func(c *chart.Chart, path string)) *chart.Chart {
	clone := new(*c)
	clone.Metadata = new(*c.Metadata)
	clone.Metadata.Dependencies = clonePointees(c.Metadata.Dependencies)
	clone.SetDependencies()
	for _, subchart := range c.Dependencies() {
		clone.AddDependency(h.clone(subchart, path+"/charts/"+subchart.Name(), visit))
	}
	visit(clone, path)
	return clone
}
