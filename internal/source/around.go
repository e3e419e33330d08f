package source

import (
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/vfs"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/engine"
	"helm-validate/renderer"
)

// This file goes from one file, as an editor opens it, to the input that it is a part of.

func hasChart(files fs.FS, folder string) bool {
	_, err := fs.Stat(files, filepath.Join(folder, "Chart.yaml"))
	return err == nil
}

// ChartAround returns the folder of the chart that holds a file, or "". For a file of a
// subchart it is the top chart, which gives that its values and its libraries.
func ChartAround(files fs.FS, file string) string {
	for folder := filepath.Dir(file); ; folder = filepath.Dir(folder) {
		above := filepath.Dir(folder)
		if hasChart(files, folder) && (filepath.Base(above) != "charts" || !hasChart(files, filepath.Dir(above))) {
			return folder
		} else if above == folder {
			return ""
		}
	}
}

// valuesName is how people name the further values files that they keep in a chart.
var valuesName = regexp.MustCompile(`^(?:(?:ci|values)/[^/]+|values[-._][^/]+|[^/]+[-._]values)\.ya?ml$`)

// IsValuesOf reports whether a file in a chart is meant for -f.
func IsValuesOf(chart, file string) bool {
	inner, err := filepath.Rel(chart, file)
	return err == nil && valuesName.MatchString(filepath.ToSlash(inner)) && !strings.Contains(inner, ".schema.")
}

// isManifest wants two of the keys that every object has. So a file stays a manifest while
// one is retyped, and values that happen to have a kind do not become one.
func isManifest(files fs.FS, name string) bool {
	if !yamldoc.IsFileName(name) || strings.HasPrefix(filepath.Base(name), ".") {
		return false
	}
	content, err := vfs.ReadFile(files, name, vfs.MaxManifests)
	if err != nil {
		_, leavesCheckout := errors.AsType[*vfs.LinkError](err)
		return leavesCheckout // which the check of the folder then reports
	}
	file := renderer.NewFile(name, string(content))
	return strings.Contains(file.Text, "apiVer") && engine.TwoKeys.HasManifest(renderer.ReadManifests(file))
}

// ManifestsBeside returns the manifests in the folder of a file, if that is one of them.
func ManifestsBeside(files fs.FS, file string) (manifests []string) {
	if !isManifest(files, file) {
		return nil
	}
	entries, _ := fs.ReadDir(files, filepath.Dir(file))
	for _, entry := range entries {
		if name := filepath.Join(filepath.Dir(file), entry.Name()); name != file && isManifest(files, name) {
			manifests = append(manifests, name)
		}
	}
	manifests = append(manifests, file)
	slices.Sort(manifests)
	return manifests
}

// ChartsUnder returns the charts nearest to the top of a folder, within the bounds of a search.
func ChartsUnder(files fs.FS, top string) (charts []string) {
	for folders, n := []string{top}, 0; top != "" && n < min(len(folders), mostFoldersSearched); n++ {
		if hasChart(files, folders[n]) {
			charts = append(charts, folders[n])
			continue
		}
		entries, _ := fs.ReadDir(files, folders[n])
		for _, entry := range entries {
			if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && entry.Name() != "node_modules" {
				folders = append(folders, filepath.Join(folders[n], entry.Name()))
			}
		}
	}
	return charts
}
