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

// ownFolder has the versions of one chart that were downloaded. It is empty if the user has no cache.
func ownFolder(chart deploy.Remote) string {
	cache, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(cache, "helm-validate", "charts", fmt.Sprintf("%x", sha256.Sum256([]byte(chart.URL+"\n"+chart.Name))))
}

// A file in that folder is named after its version, behind a letter that keeps it from being "..".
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

// keep saves a download. A cache that cannot be written only costs time.
func keep(chart deploy.Remote, archive Archive) {
	if folder := ownFolder(chart); folder != "" && os.MkdirAll(folder, 0o700) == nil {
		_ = atomic.WriteFile(filepath.Join(folder, versionPrefix+url.QueryEscape(archive.Version)), bytes.NewReader(archive.Content))
	}
}
