package charts

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"

	"helm-validate/internal/source/deploy"
)

// ownFolder returns the cache folder for the downloaded versions of a chart, or "" if the user has no cache folder.
func ownFolder(chart deploy.Remote) string {
	cache, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(cache, "helm-validate", "charts",
		fmt.Sprintf("%x", sha256.Sum256([]byte(chart.URL+"\n"+chart.Name))))
}

// versionPrefix starts the name of each cached file, so that a version such as ".." cannot name another folder.
const versionPrefix = "v"

func fromOwnCache(chart deploy.Remote) (_ Archive, found bool) {
	folder := ownFolder(chart)
	entries, _ := os.ReadDir(folder)
	versions := make([]string, len(entries))
	for i, entry := range entries {
		versions[i], _ = url.QueryUnescape(entry.Name()[len(versionPrefix):])
	}
	i := newest(versions, chart.Version)
	if i < 0 {
		return Archive{}, false
	}
	content, err := os.ReadFile(filepath.Join(folder, entries[i].Name()))
	_, _, isChart := Identify(content)
	return Archive{Version: versions[i], Content: content}, err == nil && isChart
}

// keep saves a download in the cache. Errors are ignored, since they only cause another download later.
func keep(chart deploy.Remote, archive Archive) {
	if folder := ownFolder(chart); folder != "" && os.MkdirAll(folder, 0o700) == nil {
		_ = atomic.WriteFile(filepath.Join(folder, versionPrefix+url.QueryEscape(archive.Version)),
			bytes.NewReader(archive.Content))
	}
}
