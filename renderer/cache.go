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
	pattern := name + "-*.tgz"
	if helmVersion == 4 {
		pattern = "*/" + cmp.Or(indexedDigest(reference, version), "*") + ".chart"
	}
	var archives []string
	for _, folder := range []string{
		cmp.Or(os.Getenv("HELM_REPOSITORY_CACHE"), helmpath.CachePath("repository")),
		cmp.Or(os.Getenv("HELM_CONTENT_CACHE"), helmpath.CachePath("content")),
	} {
		found, _ := fs.Glob(os.DirFS(folder), pattern)
		for _, archive := range found {
			archives = append(archives, filepath.Join(folder, archive))
		}
	}
	slices.SortFunc(archives, func(a, b string) int { return modified(b).Compare(modified(a)) })
	for _, archive := range archives[:min(len(archives), mostArchivesTried)] {
		chart, err := load(archive, reference, helmVersion)
		if err == nil && chart.Name() == name && (version == "" || chartutil.IsCompatibleRange(version, chart.top.loaded.Version)) {
			return chart, nil
		}
	}
	return nil, fmt.Errorf("the chart %s is not in Helm's cache", reference)
}

// indexedDigest returns the digest that the cached index of a repository gives repo/name.
func indexedDigest(reference, version string) string {
	cache := cmp.Or(os.Getenv("HELM_REPOSITORY_CACHE"), helmpath.CachePath("repository"))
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
