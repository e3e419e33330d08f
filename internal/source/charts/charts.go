// Package charts gets remote charts: from Helm's cache, from our own cache or, if the user allows it, by download.
package charts

import (
	"cmp"
	"errors"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v3/pkg/repo"

	"helm-validate/internal/base/once"
	"helm-validate/internal/source/deploy"
)

var (
	// ErrNotDownloaded means that a chart is in no cache, and downloads are not allowed.
	ErrNotDownloaded = errors.New("is not downloaded")
	// ErrUnusable means that the repository answered, but does not have the chart, or has one that Flux would refuse.
	ErrUnusable = errors.New("cannot be installed")
)

// An Archive is a packed chart.
type Archive struct {
	Version string
	Content []byte
	// ByName is set if the archive was matched by name and version only, so it may be from another repository.
	ByName bool
}

// A Store gets each chart once. It is safe for concurrent use. A nil Store has no charts.
type Store struct {
	settings  Settings
	downloads bool

	// archives caches charts by the requested version or range. listed caches them by the exact version found in a
	// repository's index.
	archives, listed once.PerKey[deploy.Remote, Archive]
	indexes          once.PerKey[string, *repo.IndexFile]
	repositories     func() []*repo.Entry
	helmCache        func() map[string][]cached
}

// NewStore returns a store that uses the user's Helm settings. It uses the network only if downloads is set.
func NewStore(settings Settings, downloads bool) *Store {
	s := &Store{settings: settings, downloads: downloads}
	s.repositories = sync.OnceValue(s.readRepositories)
	s.helmCache = sync.OnceValue(s.listHelmCache)
	return s
}

// Downloads reports whether the store may use the network.
func (s *Store) Downloads() bool { return s != nil && s.downloads }

// Get returns a chart. If downloads are allowed, a version range is resolved against the repository. Otherwise it
// gets the newest cached version in the range.
func (s *Store) Get(chart deploy.Remote) (Archive, error) {
	if s == nil || deploy.IsUnknown(chart.URL+chart.Name+chart.Version) {
		return Archive{}, ErrNotDownloaded
	}
	return s.archives.Do(chart, func() (Archive, error) {
		chart.URL = strings.TrimRight(s.withoutAlias(chart.URL), "/")
		archive, err := s.find(chart)
		if err != nil {
			return Archive{}, err
		}
		return archive, checkTag(chart, archive)
	})
}

func (s *Store) find(chart deploy.Remote) (Archive, error) {
	downloads := s.downloads && !chart.CachedOnly
	if !downloads || isExact(chart.Version) {
		if archive, found := fromOwnCache(chart); found {
			return archive, nil
		}
	}
	if downloads {
		return s.download(chart)
	} else if archive, found := s.fromHelmCache(chart); found {
		return archive, nil
	}
	return Archive{}, ErrNotDownloaded
}

func isDigest(version string) bool { return strings.HasPrefix(version, "sha256:") }

func isExact(version string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
	return err == nil || isDigest(version)
}

// newest returns the index of the highest version in a range, or -1.
func newest(versions []string, wanted string) int {
	wanted = cmp.Or(wanted, "*")
	constraint, _ := semver.NewConstraint(wanted) // nil for a tag or a digest, which must match exactly
	best, highest := -1, (*semver.Version)(nil)
	for i, text := range versions {
		if text == wanted {
			return i
		}
		version, err := semver.NewVersion(text)
		if err == nil && constraint != nil && constraint.Check(version) && (best < 0 || version.GreaterThan(highest)) {
			best, highest = i, version
		}
	}
	return best
}

// Satisfies reports whether a version is in a range.
func Satisfies(version, wanted string) bool { return newest([]string{version}, wanted) == 0 }
