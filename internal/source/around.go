package source

import (
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/engine"
	"helm-validate/renderer"
)

// This file finds the chart or the set of manifests that a file opened in an editor belongs to.

func hasChart(files fs.FS, folder string) bool {
	_, err := fs.Stat(files, filepath.Join(folder, "Chart.yaml"))
	return err == nil
}

// ChartAround returns the folder of the chart that contains a file, or "". For a file in a subchart it returns
// the top chart, which supplies the subchart's values and libraries.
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

// valuesName matches the usual names of extra values files inside a chart.
var valuesName = regexp.MustCompile(`^(?:(?:ci|values)/[^/]+|values[-._][^/]+|[^/]+[-._]values)\.ya?ml$`)

// IsValuesOf reports whether a file in a chart is meant for -f.
func IsValuesOf(chart, file string) bool {
	inner, err := filepath.Rel(chart, file)
	return err == nil && valuesName.MatchString(filepath.ToSlash(inner)) && !strings.Contains(inner, ".schema.")
}

// isManifest reports whether a file holds Kubernetes objects. It needs two of the three standard keys, so that a
// manifest still counts while one key is being retyped, and a values file with a "kind" does not.
func isManifest(files fs.FS, name string) bool {
	if !yamldoc.IsFileName(name) || strings.HasPrefix(filepath.Base(name), ".") {
		return false
	}
	content, err := vfs.ReadFile(files, name, vfs.MaxManifests)
	if err != nil {
		_, leavesCheckout := errors.AsType[*vfs.LinkError](err)
		return leavesCheckout // so that checking the folder reports the link
	}
	file := textfile.New(name, string(content))
	return strings.Contains(file.Text, "apiVer") && engine.TwoKeys.HasManifest(renderer.ReadManifests(file))
}

// ManifestsBeside returns all the manifests in a file's folder, or nil if the file is not a manifest.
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

// ChartsUnder returns the charts under a folder, nearest first. It does not look inside charts, and searches a
// limited number of folders.
func ChartsUnder(files fs.FS, top string) (charts []string) {
	for folders, n := []string{top}, 0; top != "" && n < min(len(folders), maxFoldersSearched); n++ {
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
