package charts

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/repo"

	"helm-validate/internal/base/vfs"
	"helm-validate/renderer"
)

// maxArchivesTried limits the search of Helm 4's cache, where files are named by digest and each must be opened.
const maxArchivesTried = 30

// Cached loads a chart that Helm has just downloaded, from Helm's cache. It never downloads. reference is the
// argument that Helm was given, and name is the name in Chart.yaml.
func (s Settings) Cached(reference, name string, helmVersion int) (*renderer.Chart, error) {
	pattern := name + "-*.tgz"
	if helmVersion == 4 {
		index, _ := s.cachedIndex(path.Dir(reference))
		pattern = "*/" + cmp.Or(digestIn(index, path.Base(reference), s.Version), "*") + ".chart"
	}
	var archives []string
	for _, folder := range []string{s.environment().RepositoryCache, s.contentCache()} {
		found, _ := fs.Glob(os.DirFS(folder), pattern)
		for _, archive := range found {
			archives = append(archives, filepath.Join(folder, archive))
		}
	}
	slices.SortFunc(archives, func(a, b string) int { return modified(b).Compare(modified(a)) })
	for _, archive := range archives[:min(len(archives), maxArchivesTried)] {
		content, _ := os.ReadFile(archive) // an unreadable file fails to load below, and is skipped
		var files vfs.Overlay
		files.Add(reference, content)
		chart, err := renderer.LoadFS(&files, reference, helmVersion)
		if err == nil && chart.Index.Name() == name &&
			(s.Version == "" || chartutil.IsCompatibleRange(s.Version, chart.Index.Top.Loaded.Version)) {
			return chart, nil
		}
	}
	return nil, fmt.Errorf("the chart %s is not in Helm's cache", reference)
}

func modified(file string) time.Time {
	info, err := os.Stat(file)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// digestIn returns the digest that an index lists for a chart, or "". The index may be nil.
func digestIn(index *repo.IndexFile, name, version string) string {
	if index == nil {
		return ""
	}
	entry, err := index.Get(name, version)
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(entry.Digest, "sha256:")
}
