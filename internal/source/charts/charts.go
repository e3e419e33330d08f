// Package charts gets the charts that a repository names and does not hold: from Helm's
// cache, from our own, or, if the user allows it, from where they are published.
package charts

import (
	"errors"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v3/pkg/repo"

	"helm-validate/internal/base/once"
	"helm-validate/internal/source/deploy"
)

var (
	// ErrNotAtHand is for a chart that only a download would bring.
	ErrNotAtHand = errors.New("is not at hand")
	// ErrNotPublished is for a name or a version that a repository's index does not list.
	ErrNotPublished = errors.New("is not in the index")
)

// An Archive is a packed chart.
type Archive struct {
	Version string
	Content []byte
	// ByName is set if nothing but its name and version says that it is the chart that is meant.
	ByName bool
}

// A Store gets each chart once. It is safe for concurrent use. A nil one has no chart.
type Store struct {
	settings  Settings
	downloads bool

	// archives are by the version that is asked for, and listed by the one that an index gives.
	archives, listed once.PerKey[deploy.Remote, Archive]
	indexes          once.PerKey[string, *repo.IndexFile]
	repositories     func() []*repo.Entry
	helmCache        func() map[string][]cached
}

// NewStore takes the user's settings for Helm. It contacts nothing unless it may download.
func NewStore(settings Settings, downloads bool) *Store {
	s := &Store{settings: settings, downloads: downloads}
	s.repositories, s.helmCache = sync.OnceValue(s.readRepositories), sync.OnceValue(s.listHelmCache)
	return s
}

// Get returns a chart. A range of versions is resolved anew if downloads are allowed, and
// else gets the newest version that is at hand.
func (s *Store) Get(chart deploy.Remote) (Archive, error) {
	if s == nil || deploy.IsUnknown(chart.URL+chart.Name+chart.Version) {
		return Archive{}, ErrNotAtHand
	}
	return s.archives.Do(chart, func() (Archive, error) {
		chart.URL = strings.TrimRight(s.withoutAlias(chart.URL), "/")
		if !s.downloads || isExact(chart.Version) {
			if archive, found := fromOwnCache(chart); found {
				return archive, nil
			}
		}
		if s.downloads {
			return s.download(chart)
		} else if archive, found := s.fromHelmCache(chart); found {
			return archive, nil
		}
		return Archive{}, ErrNotAtHand
	})
}

func isDigest(version string) bool { return strings.HasPrefix(version, "sha256:") }

func isExact(version string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
	return err == nil || isDigest(version)
}

// newest returns the index of the highest version that a range takes, or -1.
func newest(versions []string, wanted string) int {
	if wanted == "" {
		wanted = "*"
	}
	constraint, _ := semver.NewConstraint(wanted) // else it is a tag or a digest, and must be equal
	best, highest := -1, (*semver.Version)(nil)
	for i, text := range versions {
		if text == wanted {
			return i
		} else if version, err := semver.NewVersion(text); err == nil && constraint != nil && constraint.Check(version) && (best < 0 || version.GreaterThan(highest)) {
			best, highest = i, version
		}
	}
	return best
}

// Satisfies reports whether a range takes a version.
func Satisfies(version, wanted string) bool { return newest([]string{version}, wanted) == 0 }
