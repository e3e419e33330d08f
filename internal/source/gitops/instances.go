package gitops

import (
	"slices"
	"strings"

	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/flux"
)

var fluxKustomization = deploy.Kind{Group: "kustomize.toolkit.fluxcd.io", Name: "Kustomization"}

// hasInstance reports whether a file holds a FluxInstance, which stands for one cluster.
func (s *survey) hasInstance(file string) bool { return s.holds(file, flux.InstanceKind) }

func (s *survey) hasKustomization(file string) bool { return s.holds(file, fluxKustomization) }

func (s *survey) holds(file string, kind deploy.Kind) bool {
	return s.declares[file] && slices.ContainsFunc(s.repository.Objects(file), kind.Matches)
}

// adoptSyncedURLs records the URL that a FluxInstance syncs from as this repository's own, if the synced folder exists
// here. It does nothing if the checkout's git remotes have already given a URL.
func (s *survey) adoptSyncedURLs() {
	if len(s.repository.URLs) > 0 {
		return
	}
	for _, file := range s.files {
		if !s.hasInstance(file) {
			continue
		}
		for _, object := range s.repository.Objects(file) {
			sync := object.Get("spec", "sync")
			url, folder := sync.Text("url"), strings.Trim(sync.Text("path"), "./")
			isGit := flux.InstanceKind.Matches(object) && sync.Text("kind") == "GitRepository"
			if isGit && !strings.Contains(url, "${") && folder != "" && s.repository.IsFolder(folder) {
				s.repository.URLs[deploy.SameURL(url)] = true
			}
		}
	}
}
