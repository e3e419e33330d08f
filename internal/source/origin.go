package source

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"helm-validate/internal/base/vfs"
	"helm-validate/renderer"
)

var errNoChart = errors.New("no chart was found")

// Origin finds the chart of a name that piped manifests were rendered from. It takes the
// reference that Helm was given, if that is known, or else a chart under the working folder.
// It never downloads.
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

// IsRereadable reports whether a post-renderer gets from a name what Helm got. It does not
// from a pipe, which has been emptied; a descriptor, which would be its own; or a URL.
func IsRereadable(name string) bool {
	path, err := filepath.Abs(name)
	if err != nil || strings.HasPrefix(path, "/dev/") && !strings.HasPrefix(path, "/dev/shm/") || strings.HasPrefix(path, "/proc/") {
		return false
	}
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

// mostFoldersSearched keeps the search short when the working folder is someone's home.
const mostFoldersSearched = 2000

// searchChart goes level by level, so the nearest chart of that name is found first.
func searchChart(name string, helmVersion int) (*renderer.Chart, error) {
	declares := regexp.MustCompile(`(?m)^name:\s*["']?` + regexp.QuoteMeta(strings.ToValidUTF8(name, "")) + `["']?\s*(#.*)?$`)
	for folders, n := []string{"."}, 0; n < min(len(folders), mostFoldersSearched); n++ {
		if metadata := filepath.Join(folders[n], "Chart.yaml"); IsRereadable(metadata) {
			content, err := vfs.ReadFile(vfs.Host{}, metadata, vfs.MaxConfig)
			if err == nil && declares.MatchString(renderer.NewFile(metadata, string(content)).Text) {
				return renderer.Load(folders[n], helmVersion)
			}
			continue
		}
		entries, _ := os.ReadDir(folders[n])
		for _, entry := range entries {
			if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && entry.Name() != "node_modules" {
				folders = append(folders, filepath.Join(folders[n], entry.Name()))
			}
		}
	}
	return nil, errNoChart
}
