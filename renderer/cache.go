package renderer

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
	"helm.sh/helm/v3/pkg/helmpath"
	"helm.sh/helm/v3/pkg/repo"
)

// mostArchivesTried bounds the search of a cache whose files are named by their digests.
const mostArchivesTried = 30

// LoadCached loads a chart that Helm has just downloaded, from Helm's cache. It never
// downloads. The name is that in Chart.yaml, and the reference is what Helm was given.
func LoadCached(reference, name, version string, helmVersion int) (*Chart, error) {
	return Remote{Version: version}.Cached(reference, name, helmVersion)
}

// Cached is [LoadCached] for the version and the caches that the flags name.
func (r Remote) Cached(reference, name string, helmVersion int) (*Chart, error) {
	repositories := r.settings().RepositoryCache
	pattern := name + "-*.tgz"
	if helmVersion == 4 {
		pattern = "*/" + cmp.Or(indexedDigest(repositories, reference, r.Version), "*") + ".chart"
	}
	var archives []string
	for _, folder := range []string{repositories, cmp.Or(r.ContentCache, os.Getenv("HELM_CONTENT_CACHE"), helmpath.CachePath("content"))} {
		found, _ := fs.Glob(os.DirFS(folder), pattern)
		for _, archive := range found {
			archives = append(archives, filepath.Join(folder, archive))
		}
	}
	slices.SortFunc(archives, func(a, b string) int { return modified(b).Compare(modified(a)) })
	for _, archive := range archives[:min(len(archives), mostArchivesTried)] {
		content, _ := os.ReadFile(archive) // one that cannot be read is not the chart
		chart, err := loadPacked(content, reference, helmVersion)
		if err == nil && chart.Name() == name && (r.Version == "" || chartutil.IsCompatibleRange(r.Version, chart.top.loaded.Version)) {
			return chart, nil
		}
	}
	return nil, fmt.Errorf("the chart %s is not in Helm's cache", reference)
}

// indexedDigest returns the digest that the cached index of a repository gives repo/name.
func indexedDigest(cache, reference, version string) string {
	index, err := repo.LoadIndexFile(filepath.Join(cache, helmpath.CacheIndexFile(path.Dir(reference))))
	if err != nil {
		return ""
	}
	entry, err := index.Get(path.Base(reference), version)
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(entry.Digest, "sha256:")
}

func modified(file string) time.Time {
	info, err := os.Stat(file)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
