package flux

import (
	"cmp"
	"path"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// A location is where a path of a Flux source is found in this repository.
type location struct {
	path string
	// hides reports whether the source's ignore rules exclude a file.
	hides func(file string) bool
	// isUnsure is set if the source may have files that are not in this checkout.
	isUnsure bool
}

// locate finds where inner, a path inside a Flux source, is in this repository. If the path is not here, locate records
// a failure on the target.
func (c *cluster) locate(t *deploy.Target, source deploy.Reference, inner string, at placed.Value) (location, bool) {
	isRearranged := false
	if source.Kind == "ExternalArtifact" {
		if origin, found := c.generated(t, source, inner); found {
			source = origin.source
			inner = origin.path
			isRearranged = true
		}
	}
	if source.Kind != "GitRepository" {
		// Teams often push a folder of this repository as an artifact, so the path may still exist here.
		inner = path.Clean(strings.TrimLeft(inner, "/"))
		if found, err := c.ResolveNear(t, inner); err == nil && inner != "." &&
			(isRearranged || kustomizationKind.Matches(t.Declared)) {
			t.Note("sources other than git were taken to be made from this repository, where it has their paths")
			return location{found, func(string) bool { return false }, true}, true
		}
		t.Failf(rule.UncheckedSource, at, "%s was not checked: its files are in the %s", t.Name, source)
		return location{}, false
	}
	spec := c.LookAround(t, source).Get("spec")
	ref := spec.Get("ref")
	revision := cmp.Or(ref.Text("commit"), ref.Text("name"), ref.Text("semver"), ref.Text("tag"), ref.Text("branch"))
	includes := spec.Items("include") != nil || spec.Is("recurseSubmodules")
	git := deploy.GitSource{URL: spec.Text("url"), Revision: revision, At: spec.Get("url"), HasMore: includes}
	found, isHere := c.Find(t, git, inner, at)
	isUnsure := isRearranged || includes || c.IsTopOfUnknown(git, found)
	l := location{found, c.ignores.with(c.TopOfSource(git), spec.Text("ignore")), isUnsure}
	if isHere && c.isHidden(l) {
		l.failHidden(t, at)
		return l, false
	}
	return l, isHere
}

// isHidden reports whether the source's ignore rules exclude a file, or a folder with all that is in it.
func (c *cluster) isHidden(l location) bool {
	if !c.IsFolder(l.path) {
		return l.hides(l.path)
	}
	isHidden := l.path != "." && l.hides(path.Join(l.path, "any"))
	c.Walk(l.path, func(file string, isFolder bool) bool {
		isHidden = isHidden && (isFolder || l.hides(file))
		return isHidden
	})
	return isHidden
}

func (l location) failHidden(t *deploy.Target, at placed.Value) {
	t.Fail(l.failureRule(), at, t.Name+" names "+l.path+", which an ignore rule leaves out of the source",
		"see the source's spec.ignore, and the .sourceignore files")
}

// failureRule returns the rule under which to report a file that is missing from the location.
func (l location) failureRule() string {
	if l.isUnsure {
		return rule.UncheckedSource
	}
	return rule.InvalidBuild
}

// An origin is where an ArtifactGenerator copies a path from.
type origin struct {
	source deploy.Reference
	path   string
}

// generated returns where an ArtifactGenerator copies a path from. It only follows the copy of a single whole folder.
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
				origins = append(origins,
					origin{sources[alias], path.Join(folder, strings.TrimPrefix(inner+"/", to+"/"))})
			}
		}
	}
	if len(origins) != 1 {
		return origin{}, false
	}
	return origins[0], true
}
