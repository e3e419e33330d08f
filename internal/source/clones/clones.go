// Package clones supplies the files of the other git repositories that a repository deploys from: from checkouts
// that the user names or, if the user allows it, by shallow clones into the cache folder.
package clones

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"helm-validate/internal/base/download"
	"helm-validate/internal/base/once"
	"helm-validate/internal/source/deploy"
)

// Settings say where other repositories come from.
type Settings struct {
	// Checkouts are the values of --source, as URL=DIR.
	Checkouts []string
	// Fetch allows downloads.
	Fetch bool
}

// Check returns an error unless each checkout has the form URL=DIR, and DIR is an existing folder.
func (s Settings) Check() error {
	for _, checkout := range s.Checkouts {
		url, folder := Split(checkout)
		if url == "" || folder == "" {
			return errors.New("--source takes URL=DIR")
		} else if info, err := os.Stat(folder); err != nil || !info.IsDir() {
			return fmt.Errorf("--source: %s is not a folder", folder)
		}
	}
	return nil
}

// Split returns the two parts of URL=DIR.
func Split(checkout string) (url, folder string) {
	url, folder, _ = strings.Cut(checkout, "=")
	return url, folder
}

// A Store implements [deploy.Sources]. It fetches each revision once, and is safe for concurrent use.
type Store struct {
	Settings
	fetched once.PerKey[[2]string, string]
}

// Checkout implements [deploy.Sources].
func (s *Store) Checkout(url string) (folder string) {
	for _, checkout := range s.Checkouts {
		if given, name := Split(checkout); deploy.SameURL(given) == deploy.SameURL(url) {
			folder = filepath.Clean(name)
		}
	}
	return folder
}

// Fetch implements [deploy.Sources].
func (s *Store) Fetch(url, revision string) (string, error) {
	if !s.Settings.Fetch {
		return "", deploy.ErrNotFetched
	} else if !isPlainURL(url) {
		return "", errors.New("it is not an https, http, ssh, git or file URL")
	}
	return s.fetched.Do([2]string{url, revision}, func() (string, error) {
		if folder := cacheFolder(url, revision); isCommit(revision) && exists(folder) {
			return folder, nil
		}
		return fill(url, func(folder string) (string, error) { return clone(folder, url, revision) })
	})
}

// FetchFile implements [deploy.Sources].
func (s *Store) FetchFile(url string) (string, error) {
	if !s.Settings.Fetch {
		return "", deploy.ErrNotFetched
	}
	return s.fetched.Do([2]string{url}, func() (string, error) {
		content, err := download.Cached(url)
		if err != nil {
			return "", errors.New(strings.ReplaceAll(err.Error(), url, download.ShownURL(url)))
		}
		return fill(url, func(folder string) (string, error) {
			name := filepath.Join(folder, filepath.Base(path.Base(download.ShownURL(url))))
			return fmt.Sprintf("%x", sha256.Sum256(content)), os.WriteFile(name, content, 0o600)
		})
	})
}

// fill calls write with a new, empty folder, and then moves that folder into the cache under the version that write
// returns. The move is atomic, so that runs can share the cache.
func fill(url string, write func(folder string) (version string, err error)) (string, error) {
	cache := cacheTop()
	if !filepath.IsAbs(cache) {
		return "", errors.New("there is no cache folder to keep it in")
	} else if err := os.MkdirAll(cache, 0o700); err != nil {
		return "", err
	}
	draft, err := os.MkdirTemp(cache, ".fetching-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	version, err := write(draft)
	if err != nil {
		return "", err
	}
	folder := cacheFolder(url, version)
	if err := os.Rename(draft, folder); err != nil && !exists(folder) {
		return "", err
	}
	return folder, nil
}

var notInName = regexp.MustCompile(`[^\w-]+`)

// cacheTop returns the folder that holds all fetched sources. It is a relative name if the user has no cache folder.
func cacheTop() string { return filepath.Dir(download.CachePath("sources", "")) }

// IsFetched reports whether a file belongs to a fetched source. Such a file never changes, because each version of a
// source has a folder of its own.
func IsFetched(name string) bool {
	return filepath.IsAbs(name) && strings.HasPrefix(filepath.Clean(name), cacheTop()+string(filepath.Separator))
}

// cacheFolder returns the folder for one version of a source.
func cacheFolder(url, version string) string {
	sum := sha256.Sum256([]byte(url + "\n" + version))
	name := notInName.ReplaceAllString(path.Base(deploy.SameURL(download.ShownURL(url))), "-")
	return filepath.Join(cacheTop(), fmt.Sprintf("%.40s-%x", name, sum[:12]))
}

func exists(folder string) bool {
	_, err := os.Stat(folder)
	return err == nil && filepath.IsAbs(folder)
}
