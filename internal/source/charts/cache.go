package charts

import (
	"net/url"
	"os"
	"path/filepath"

	"helm-validate/internal/base/download"
	"helm-validate/internal/source/deploy"
)

// ownFolder returns the cache folder for the downloaded versions of a chart, or "" if the user has no cache folder.
func ownFolder(chart deploy.Remote) string {
	return download.CachePath("charts", chart.URL+"\n"+chart.Name)
}

// versionPrefix comes before the version in the name of each cached file, so that a version such as ".." cannot name
// another folder.
const versionPrefix = "v"

func fromOwnCache(chart deploy.Remote) (_ Archive, found bool) {
	folder := ownFolder(chart)
	entries, _ := os.ReadDir(folder)
	versions := make([]string, len(entries))
	for i, entry := range entries {
		versions[i], _ = url.QueryUnescape(entry.Name()[len(versionPrefix):])
	}
	i := choose(chart, versions)
	if i < 0 {
		return Archive{}, false
	}
	content, err := os.ReadFile(filepath.Join(folder, entries[i].Name()))
	return Archive{Version: versions[i], Content: content}, err == nil && isIntact(content)
}

// keep saves a download in the cache.
func keep(chart deploy.Remote, archive Archive) {
	if folder := ownFolder(chart); folder != "" {
		download.Store(filepath.Join(folder, versionPrefix+url.QueryEscape(archive.Version)), archive.Content)
	}
}
