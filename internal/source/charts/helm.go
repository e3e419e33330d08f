package charts

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/repo"

	"helm-validate/internal/source/deploy"
)

// This file reads Helm's own state: the repositories that the user has added, and Helm's chart caches.

func (s *Store) readRepositories() []*repo.Entry {
	file, err := repo.LoadFile(s.settings.environment().RepositoryConfig)
	if err != nil {
		return nil // the user has added none
	}
	return slices.DeleteFunc(file.Repositories, func(entry *repo.Entry) bool { return entry == nil })
}

// entryFor returns the user's entry for a repository, with its credentials. If there is none, the entry has only
// the URL.
func (s *Store) entryFor(url string) repo.Entry {
	for _, entry := range s.repositories() {
		if strings.TrimRight(entry.URL, "/") == url {
			return *entry
		}
	}
	return repo.Entry{URL: url}
}

// withoutAlias returns the URL for a repository that a dependency names as @name or alias:name.
func (s *Store) withoutAlias(url string) string {
	for _, entry := range s.repositories() {
		if url == "@"+entry.Name || url == "alias:"+entry.Name {
			return entry.URL
		}
	}
	return url
}

// cached is an archive in one of Helm's caches.
type cached struct{ file, version string }

// listHelmCache returns the archives by the names of their charts. Helm 4 names its files by digest.
func (s *Store) listHelmCache() map[string][]cached {
	helm3, _ := filepath.Glob(filepath.Join(s.settings.environment().RepositoryCache, "*.tgz"))
	helm4, _ := filepath.Glob(filepath.Join(s.settings.contentCache(), "*", "*.chart"))
	byName := map[string][]cached{}
	for _, file := range append(helm3, helm4...) {
		content, _ := os.ReadFile(file) // an unreadable file is skipped
		if name, version, isChart := Identify(content); isChart {
			byName[name] = append(byName[name], cached{file, version})
		}
	}
	return byName
}

// fromHelmCache looks a chart up by name and version, since Helm's cache does not record where a chart came from.
// If the repository's index is cached too, the digest must match.
func (s *Store) fromHelmCache(chart deploy.Remote) (_ Archive, found bool) {
	candidates := slices.Clone(s.helmCache()[chart.Name])
	for {
		var versions []string
		for _, candidate := range candidates {
			versions = append(versions, candidate.version)
		}
		i := choose(chart, versions)
		if i < 0 {
			return Archive{}, false
		}
		content, err := os.ReadFile(candidates[i].file)
		digest := s.indexedDigest(chart, versions[i])
		if err == nil && isIntact(content) && (digest == "" || digest == fmt.Sprintf("%x", sha256.Sum256(content))) {
			return Archive{Version: versions[i], Content: content, ByName: digest == ""}, true
		}
		candidates = slices.Delete(candidates, i, i+1)
	}
}

func (s *Store) indexedDigest(chart deploy.Remote, version string) string {
	index, err := s.indexes.Do(chart.URL, func() (*repo.IndexFile, error) {
		return s.settings.cachedIndex(s.entryFor(chart.URL).Name)
	})
	if err != nil {
		return ""
	}
	return digestIn(index, chart.Name, version)
}
