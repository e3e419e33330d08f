package flux

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// A location is a path of a source, found in this repository.
type location struct {
	path string
	// hides tells the files that the source leaves out.
	hides func(file string) bool
	// isUnsure is set if the source may have files that are not seen here.
	isUnsure bool
}

// locate finds a path of a source. If that is not here, the target gets a failure.
func (c *cluster) locate(t *deploy.Target, source deploy.Reference, inner string, at placed.Value) (_ location, isHere bool) {
	isRearranged := false
	if source.Kind == "ExternalArtifact" {
		if origin, found := c.generated(t, source, inner); found {
			source, inner, isRearranged = origin.source, origin.path, true
		}
	}
	if source.Kind != "GitRepository" {
		// The manifests of a cluster are often pushed as an artifact, from the folder that they are kept in.
		inner = path.Clean(strings.TrimLeft(inner, "/"))
		if found, err := c.ResolveNear(t, inner); err == nil && inner != "." && (isRearranged || kustomizationKind.Matches(t.Declared)) {
			t.Note("sources other than git were taken to be made from this repository, where it has their paths")
			return location{found, func(string) bool { return false }, true}, true
		}
		t.Fail(rule.UncheckedSource, at, fmt.Sprintf("%s was not checked: its files are in the %s", t.Name, source), "")
		return location{}, false
	}
	spec := c.LookAround(t, source).Get("spec")
	ref := spec.Get("ref")
	git := deploy.GitSource{URL: spec.Text("url"), Revision: cmp.Or(ref.Text("commit"), ref.Text("name"), ref.Text("semver"), ref.Text("tag"), ref.Text("branch"))}
	includes := spec.Items("include") != nil || spec.Is("recurseSubmodules")
	if _, err := c.Resolve(".", strings.TrimLeft(inner, "/")); err != nil && includes {
		git.URL = "" // so that it is said to be elsewhere, and not to be missing
	}
	found, isHere := c.Find(t, git, inner, at)
	return location{found, c.ignores.with(spec.Text("ignore")), isRearranged || includes || c.IsTopOfUnknown(git, found)}, isHere
}

// An origin is where an ArtifactGenerator copies a path from.
type origin struct {
	source deploy.Reference
	path   string
}

// generated follows a path of an artifact back, if it is all from one folder.
func (c *cluster) generated(t *deploy.Target, artifact deploy.Reference, inner string) (_ origin, found bool) {
	inner = path.Clean(strings.TrimLeft(inner, "/"))
	var origins []origin
	for _, generator := range c.OfKind("ArtifactGenerator") {
		sources := map[string]deploy.Reference{}
		for _, source := range generator.Items("spec", "sources") {
			sources["@"+source.Text("alias")] = referenceIn(t, source)
		}
		for _, made := range generator.Items("spec", "artifacts") {
			for _, step := range made.Items("copy") {
				to := path.Clean("./" + strings.TrimPrefix(step.Text("to"), "@artifact"))
				if made.Text("name") != artifact.Name || !deploy.Within(inner, to) && !deploy.Within(to, inner) {
					continue
				}
				alias, from, _ := strings.Cut(step.Text("from"), "/")
				folder, isWhole := strings.CutSuffix("/"+from, "/**")
				if !isWhole || strings.ContainsAny(folder, "*?[{") || !deploy.Within(inner, to) {
					return origin{}, false
				}
				origins = append(origins, origin{sources[alias], path.Join(folder, strings.TrimPrefix(inner+"/", to+"/"))})
			}
		}
	}
	if len(origins) != 1 {
		return origin{}, false
	}
	return origins[0], true
}
