package renderer

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/renderer/internal/helmsdk"
)

// MissingDependencies lists those of Chart.yaml that are not in the charts folder.
func (c *Chart) MissingDependencies() []string {
	var missing []string
	for _, d := range c.top.loaded.Dependencies {
		if !slices.ContainsFunc(c.top.loaded.Subcharts, func(subchart *helmsdk.Chart) bool { return subchart.Name == d.Name }) {
			missing = append(missing, d.Name)
		}
	}
	return missing
}

func (c *Chart) checkDependencies() *Failure {
	missing := c.MissingDependencies()
	if missing == nil {
		return nil
	}
	return c.failure(fieldpath.New("dependencies"), "the charts folder lacks "+strings.Join(missing, ", "),
		"run helm dependency build, or pass --dependency-update")
}

// mergeFailure leaves out the value that Helm prints after the name of the subchart.
func (c *Chart) mergeFailure(err error) *Failure {
	message := err.Error()
	if name, mismatch := strings.CutPrefix(message, "type mismatch on "); mismatch {
		name, _, _ = strings.Cut(name, ":")
		message = "the values for the subchart " + name + " must be a map"
	}
	return c.failure(fieldpath.New("dependencies"), message, "")
}

// dependenciesOn returns an entry for each time that a subchart is installed.
func dependenciesOn(subchart, parent *helmsdk.Chart) []helmsdk.Dependency {
	var entries []helmsdk.Dependency
	for _, d := range parent.Dependencies {
		if d.Name == subchart.Name && chartutil.IsCompatibleRange(d.Version, subchart.Version) {
			entries = append(entries, d)
		}
	}
	if entries == nil {
		return []helmsdk.Dependency{{Name: subchart.Name}}
	}
	return entries
}

// folderOf finds a subchart by its Chart.yaml, since its folder or archive can have any name.
func folderOf(subchart, parent *helmsdk.Chart) string {
	own := subchart.Files[slices.IndexFunc(subchart.Files, func(f helmsdk.File) bool { return f.Name == "Chart.yaml" })].Data
	var archives []helmsdk.File
	for _, file := range parent.Files {
		if unpacked, _ := path.Match("charts/*/Chart.yaml", file.Name); unpacked && bytes.Equal(file.Data, own) {
			return path.Dir(file.Name)
		} else if file.Name == "charts/"+subchart.Name+"-"+subchart.Version+".tgz" {
			return path.Join(file.Name, subchart.Name)
		} else if packed, _ := path.Match("charts/*.tgz", file.Name); packed {
			archives = append(archives, file)
		}
	}
	for _, archive := range archives {
		files, _ := loader.LoadArchiveFiles(bytes.NewReader(archive.Data))
		if slices.ContainsFunc(files, func(f *loader.BufferedFile) bool { return f.Name == "Chart.yaml" && bytes.Equal(f.Data, own) }) {
			return path.Join(archive.Name, subchart.Name)
		}
	}
	return path.Join("charts", subchart.Name)
}
