package charts

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/cli"
	"helm.sh/helm/v3/pkg/helmpath"
	"helm.sh/helm/v3/pkg/repo"
	"sigs.k8s.io/yaml"

	"helm-validate/internal/base/vfs"
	"helm-validate/internal/source/deploy"
)

// This file reads Helm's own state: the repositories that the user has added, and Helm's chart caches.

func (s *Store) readRepositories() []*repo.Entry {
	file, err := repo.LoadFile(cmp.Or(s.settings.RepositoryConfig, cli.New().RepositoryConfig))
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

func (s *Store) repositoryCache() string {
	return cmp.Or(s.settings.RepositoryCache, cli.New().RepositoryCache)
}

// cached is an archive in one of Helm's caches.
type cached struct{ file, version string }

// listHelmCache returns the archives by the names of their charts. Helm 4 names its files by digest.
func (s *Store) listHelmCache() map[string][]cached {
	helm3, _ := filepath.Glob(filepath.Join(s.repositoryCache(), "*.tgz"))
	helm4, _ := filepath.Glob(filepath.Join(cmp.Or(s.settings.ContentCache, os.Getenv("HELM_CONTENT_CACHE"),
		helmpath.CachePath("content")), "*", "*.chart"))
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
		return repo.LoadIndexFile(filepath.Join(s.repositoryCache(),
			helmpath.CacheIndexFile(s.entryFor(chart.URL).Name)))
	})
	if err != nil {
		return ""
	}
	return digestIn(index, chart.Name, version)
}

// maxUnpacked is Helm's limit on the size of an unpacked chart.
const maxUnpacked = 100 << 20

// File returns one file of an archive, by its path inside the chart. It stops unpacking at that file.
func File(archive []byte, name string) (content []byte, found bool) {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, false
	}
	files := tar.NewReader(io.LimitReader(unzipped, maxUnpacked))
	for {
		header, err := files.Next()
		if err != nil {
			return nil, false
		} else if _, inner, _ := strings.Cut(path.Clean(header.Name), "/"); inner == path.Clean(name) {
			content, err := io.ReadAll(io.LimitReader(files, vfs.MaxManifests))
			return content, err == nil
		}
	}
}

// Identify returns the name and the version in an archive's Chart.yaml.
func Identify(archive []byte) (name, version string, isChart bool) {
	var metadata struct{ Name, Version string }
	content, found := File(archive, "Chart.yaml")
	isChart = found && yaml.Unmarshal(content, &metadata) == nil
	return metadata.Name, metadata.Version, isChart
}
