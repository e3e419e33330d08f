package cli

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"helm-validate/renderer"
)

var errNoChart = errors.New("no chart was found")

// findChart takes --chart, or else Helm's own argument, or else a chart of the right name
// under the working folder.
func (i invocation) findChart(o *options, documents []*renderer.Document) (*renderer.Chart, error) {
	if o.chart != "" {
		return renderer.Load(o.chart, o.helmVersion)
	}
	named := slices.IndexFunc(documents, func(d *renderer.Document) bool { return d.Template != "" })
	if named < 0 {
		return nil, errNoChart
	}
	name, _, _ := strings.Cut(documents[named].Template, "/")
	switch helm := i.command(); {
	case helm == nil:
	case isChartFolder(helm.Chart) || !readOnce(helm.Chart):
		return renderer.Load(helm.Chart, o.helmVersion)
	default:
		if chart, err := renderer.LoadCached(helm.Chart, name, helm.Flag("version"), o.helmVersion); err == nil {
			return chart, nil
		}
	}
	return searchChart(name, o.helmVersion)
}

// mostFoldersSearched keeps the search short when the working folder is someone's home.
const mostFoldersSearched = 2000

// searchChart goes level by level, so the nearest chart of that name is found first.
func searchChart(name string, helmVersion int) (*renderer.Chart, error) {
	declares := regexp.MustCompile(`(?m)^name:\s*["']?` + regexp.QuoteMeta(strings.ToValidUTF8(name, "")) + `["']?\s*(#.*)?$`)
	for folders, n := []string{"."}, 0; n < min(len(folders), mostFoldersSearched); n++ {
		if metadata := filepath.Join(folders[n], "Chart.yaml"); !readOnce(metadata) {
			if file, err := readManifest(metadata); err == nil && declares.MatchString(file.Text) {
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
