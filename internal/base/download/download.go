// Package download fetches schemas and CRDs over HTTP and keeps them on disk.
package download

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	"github.com/natefinch/atomic"
)

const (
	timeout  = 15 * time.Second
	retries  = 3
	keptFor  = 24 * time.Hour
	maxBytes = 64 << 20
)

// IsURL reports whether an address is one that Cached can fetch.
func IsURL(address string) bool {
	return strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://")
}

// Cached returns the content at a URL. It uses the copy in the user's cache folder if that is less than a day old.
// It retries on the statuses 429 and 5xx, and returns [fs.ErrNotExist] for a 404.
func Cached(url string) ([]byte, error) {
	return Keep(url, func() ([]byte, error) { return fetch(url) })
}

// Keep is like [Cached], but calls get to fetch the content and stores it under the given key.
func Keep(key string, get func() ([]byte, error)) ([]byte, error) {
	file := CachePath("", key)
	if info, err := os.Stat(file); err == nil && time.Since(info.ModTime()) < keptFor {
		// The file starts with a checksum of the rest, so that a damaged file is fetched again.
		if kept, _ := os.ReadFile(file); len(kept) >= sha256.Size {
			if content := kept[sha256.Size:]; sha256.Sum256(content) == [sha256.Size]byte(kept) {
				return content, nil
			}
		}
	}
	content, err := get()
	if err == nil {
		sum := sha256.Sum256(content)
		Store(file, append(sum[:], content...))
	}
	return content, err
}

func fetch(url string) ([]byte, error) {
	client := retryablehttp.NewClient()
	client.Logger = nil
	client.RetryMax = retries
	client.HTTPClient.Timeout = timeout
	client.RetryWaitMin = 200 * time.Millisecond
	client.ErrorHandler = retryablehttp.PassthroughErrorHandler
	client.Backoff = func(least, most time.Duration, attempt int, response *http.Response) time.Duration {
		// Wait no longer than timeout, even if the Retry-After header asks for more.
		return min(retryablehttp.DefaultBackoff(least, most, attempt, response), timeout)
	}
	response, err := client.Get(url)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return io.ReadAll(http.MaxBytesReader(nil, response.Body, maxBytes))
	case http.StatusNotFound:
		return nil, fs.ErrNotExist
	}
	return nil, fmt.Errorf("the server answered %s", response.Status)
}

// CachePath returns the path for a key in a section of the disk cache, or "" if the user has no cache folder.
func CachePath(section, key string) string {
	folder, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(folder, "helm-validate", section, fmt.Sprintf("%x", sha256.Sum256([]byte(key))))
}

// Store writes a file of the cache atomically, so that a parallel run never reads half of it. It does nothing if
// file is "". It ignores errors, because they only cause another download later.
func Store(file string, content []byte) {
	if file != "" && os.MkdirAll(filepath.Dir(file), 0o700) == nil {
		_ = atomic.WriteFile(file, bytes.NewReader(content))
	}
}
