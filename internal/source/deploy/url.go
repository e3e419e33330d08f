package deploy

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/placed"
)

var (
	credentials = regexp.MustCompile(`^([\w+:.-]+://)?[^/]*@`)
	gitURL      = regexp.MustCompile(`^(?:[\w+]+://)?(?:[^/]*@)?([^/:]+)(?::\d+)?[:/]+(.*?)(?:\.git)?/*$`)
)

// SameURL is equal for the URLs of one repository. It leaves out the host, which has other
// names for ssh and in a cluster.
func SameURL(url string) string { return strings.ToLower(gitURL.ReplaceAllString(url, "$2")) }

// ShownURL leaves out what may be a password or a token.
func ShownURL(url string) string {
	url, _, _ = strings.Cut(url, "?")
	return credentials.ReplaceAllString(url, "$1")
}

// A GitSource is a repository that Flux or Argo CD is to read.
type GitSource struct {
	// URL is empty if it is not known, and Revision for the default branch.
	URL, Revision string
}

func (s GitSource) String() string {
	if s.URL == "" || IsUnknown(s.URL) {
		return "another repository"
	}
	return ShownURL(s.URL)
}

// IsElsewhere reports whether the source is known to be another repository.
func (r *Repository) IsElsewhere(s GitSource) bool {
	return len(r.URLs) > 0 && s.URL != "" && !IsUnknown(s.URL) && !r.URLs[SameURL(s.URL)]
}

// Find returns the path of what a reference names in a source, if that is this repository.
// Unless its URL tells, a source is taken to be this one if what it names is here. Otherwise
// the target gets a failure.
func (r *Repository) Find(t *Target, s GitSource, reference string, at placed.Value) (found string, isHere bool) {
	reference = strings.TrimLeft(reference, "/")
	found, err := r.Resolve(".", reference)
	if errors.Is(err, ErrMissing) && !r.URLs[SameURL(s.URL)] {
		found, err = r.ResolveNear(t, reference)
	}
	isOurs, isCurrent := r.URLs[SameURL(s.URL)], slices.Contains([]string{"", "HEAD", "main", "master"}, s.Revision)
	switch {
	case IsUnknown(reference):
		t.Fail(rule.UncheckedSource, at, t.Name+" was not checked: its path has a value that is not at hand", "")
	case r.IsElsewhere(s), found == "." && !isOurs && s.URL != "" && r.HasRemote: // every repository has a top
		t.Fail(rule.UncheckedSource, at, fmt.Sprintf("%s was not checked: %s is in %s", t.Name, orTop(reference), s), "")
	case errors.Is(err, ErrMissing) && !isOurs:
		t.Fail(rule.UncheckedSource, at, fmt.Sprintf("%s was not checked: %s is not here, and may be in %s", t.Name, reference, s), r.DidYouMean(".", reference))
	case errors.Is(err, ErrMissing) && !isCurrent:
		t.Fail(rule.UncheckedSource, at, fmt.Sprintf("%s was not checked: %s is not in this checkout, and may be in %s", t.Name, reference, s.Revision), "")
	case err != nil:
		t.Fail(rule.InvalidBuild, at, fmt.Sprintf("%s names %s, which %v", t.Name, reference, err), r.DidYouMean(".", reference))
	default:
		if !isOurs && s.URL != "" && !IsUnknown(s.URL) {
			t.Note("%s was taken to be this repository", s)
		}
		if !isCurrent {
			t.Note("where a source names a tag or another branch, the files at hand were checked in its place")
		}
		return found, true
	}
	return "", false
}

// ResolveNear finds a path of a source that starts at a subfolder of the repository: at one
// above the target's declaration, or at the working folder.
func (r *Repository) ResolveNear(t *Target, reference string) (string, error) {
	var tops []string
	for top := path.Dir(r.Path(t.Declared.File)); fs.ValidPath(top) && top != "."; top = path.Dir(top) {
		tops = append(tops, top)
	}
	for _, top := range slices.Backward(append(tops, path.Clean(r.Working), ".")) {
		if found, err := r.Resolve(top, reference); err == nil {
			return found, nil
		}
	}
	return "", ErrMissing
}

// IsTopOfUnknown reports whether a path that [Repository.Find] has returned proves nothing
// about its source, so that a failure there may be that of the wrong repository.
func (r *Repository) IsTopOfUnknown(s GitSource, found string) bool {
	return found == "." && !r.URLs[SameURL(s.URL)]
}

func orTop(reference string) string {
	if strings.Trim(reference, "./") == "" {
		return "all of it"
	}
	return reference
}
