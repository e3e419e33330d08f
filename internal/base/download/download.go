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

// Cached returns the content at a URL, from the user's cache folder if it is less than a
// day old. It retries on 429 and 5xx. A 404 is [fs.ErrNotExist].
func Cached(url string) ([]byte, error) {
	return Keep(url, func() ([]byte, error) { return fetch(url) })
}

// Keep is like Cached, but calls get to fetch the content and stores it under the given key.
func Keep(key string, get func() ([]byte, error)) ([]byte, error) {
	folder, err := os.UserCacheDir()
	if err != nil {
		return get()
	}
	file := filepath.Join(folder, "helm-validate", fmt.Sprintf("%x", sha256.Sum256([]byte(key))))
	if info, err := os.Stat(file); err == nil && time.Since(info.ModTime()) < keptFor {
		return os.ReadFile(file)
	}
	content, err := get()
	if err == nil {
		_ = store(file, content) // a cache that cannot be written only costs time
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
		// Even if Retry-After asks for longer.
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

// store writes a file atomically, so that a parallel run never reads half of it.
func store(file string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return atomic.WriteFile(file, bytes.NewReader(content))
}
