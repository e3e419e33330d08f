package source

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/vfs"
	"helm-validate/renderer"
)

var errNoChart = errors.New("no chart was found")

// Origin finds the chart that piped manifests were rendered from, given the chart's name. It tries the reference
// that Helm was given, if known, and then the charts under the working folder. It never downloads.
func Origin(name, reference string, how Fetching) (*renderer.Chart, error) {
	if IsChartFolder(reference) || IsRereadable(reference) {
		return renderer.Load(reference, how.Helm)
	} else if name == "" {
		return nil, errNoChart
	} else if reference != "" {
		if chart, err := how.Remote.Cached(reference, name, how.Helm); err == nil {
			return chart, nil
		}
	}
	return searchChart(name, how.Helm)
}

// IsRereadable reports whether a post-renderer can read the same content from a name as Helm did. It cannot for a
// pipe, which Helm has drained, for a file descriptor, which differs between processes, or for a URL.
func IsRereadable(name string) bool {
	path, err := filepath.Abs(name)
	if err != nil || strings.HasPrefix(path, "/dev/") && !strings.HasPrefix(path, "/dev/shm/") ||
		strings.HasPrefix(path, "/proc/") {
		return false
	}
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

// maxFoldersSearched keeps the search short when the working folder is someone's home.
const maxFoldersSearched = 2000

// searchChart searches the working folder for a chart with the given name, and loads the nearest one.
func searchChart(name string, helmVersion int) (*renderer.Chart, error) {
	declares := regexp.MustCompile(`(?m)^name:\s*["']?` + regexp.QuoteMeta(strings.ToValidUTF8(name, "")) +
		`["']?\s*(#.*)?$`)
	for _, folder := range ChartsUnder(vfs.Host{}, ".") {
		metadata := filepath.Join(folder, "Chart.yaml")
		if !IsRereadable(metadata) {
			continue
		}
		content, err := vfs.ReadFile(vfs.Host{}, metadata, vfs.MaxConfig)
		if err == nil && declares.MatchString(textfile.New(metadata, string(content)).Text) {
			return renderer.Load(folder, helmVersion)
		}
	}
	return nil, errNoChart
}
