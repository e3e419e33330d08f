package deploy

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/download"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/placed"
)

var gitURL = regexp.MustCompile(`^(?:[\w+]+://)?(?:[^/]*@)?([^/:]+)(?::\d+)?[:/]+(.*?)(?:\.git)?/*$`)

// SameURL normalizes a git URL, so that all URLs of one repository compare equal. It drops the host, which often
// differs between HTTPS, SSH and in-cluster addresses.
func SameURL(url string) string { return strings.ToLower(gitURL.ReplaceAllString(url, "$2")) }

// A GitSource is a repository that Flux or Argo CD is to read.
type GitSource struct {
	// URL is empty if it is not known. Revision is empty for the default branch.
	URL, Revision string
	// At is the field that holds the URL.
	At placed.Value
	// HasMore is set if the source also has the files of submodules or of other sources.
	HasMore bool
}

func (s GitSource) String() string {
	if s.URL == "" || IsUnknown(s.URL) {
		return "another repository"
	}
	return download.ShownURL(s.URL)
}

// IsElsewhere reports whether the source is known to be another repository.
func (r *Repository) IsElsewhere(s GitSource) bool {
	return len(r.URLs) > 0 && s.URL != "" && !IsUnknown(s.URL) && !r.URLs[SameURL(s.URL)]
}

// isCurrent reports whether the source names the default branch, which a checkout is assumed to have.
func (s GitSource) isCurrent() bool {
	return slices.Contains([]string{"", "HEAD", "main", "master"}, strings.TrimPrefix(s.Revision, "refs/heads/"))
}

// Other returns the files of a source that is not this repository. mayBeHere says that the wanted path exists in this
// repository too. In that case, the source is fetched only if its URL is known to be another repository's. The error is
// [ErrNotFetched] if the source is taken to be this repository, or may not be downloaded.
func (r *Repository) Other(s GitSource, mayBeHere bool) (Mount, error) {
	if m, found := r.checkoutOf(s); found {
		return m, nil
	} else if r.URLs[SameURL(s.URL)] || mayBeHere && !r.IsElsewhere(s) {
		return Mount{}, ErrNotFetched
	}
	return r.Open(s)
}

// Find returns the path that a reference names in a git source, if that source is this repository or another that is
// available. If the URL does not show which repository is meant, the source is assumed to be this repository if the
// path exists here. If the path is not found, Find records a failure on the target.
func (r *Repository) Find(t *Target, s GitSource, reference string, at placed.Value) (found string, isHere bool) {
	if reference = strings.TrimLeft(reference, "/"); IsUnknown(reference) {
		t.Fail(rule.UncheckedSource, at,
			t.Name+" was not checked: its path depends on a value that cannot be read here", "")
		return "", false
	}
	skip := func(hint, format string, arguments ...any) {
		t.Fail(rule.UncheckedSource, at, t.Name+" was not checked: "+fmt.Sprintf(format, arguments...), hint)
	}
	top, isKnown := ".", r.URLs[SameURL(s.URL)]
	found, err := r.Resolve(top, reference)
	if errors.Is(err, ErrMissing) && !isKnown {
		found, err = r.ResolveNear(t, reference)
	}
	isElsewhere := r.IsElsewhere(s) || r.IsTopOfUnknown(s, found) && s.URL != "" && r.HasRemote
	other, errOther := r.Other(s, err == nil && !isElsewhere)
	if errOther == nil {
		top, isKnown = other.Top, true
		r.UseMount(t, top, s.At)
		found, err = r.Resolve(top, reference)
	}
	isMissing, typo := errors.Is(err, ErrMissing), ""
	if isMissing {
		typo = r.DidYouMean(top, reference)
	}
	_, wasAssumed := r.assumed.Load(SameURL(s.URL))
	switch {
	case errOther != nil && !errors.Is(errOther, ErrNotFetched):
		skip("", "cannot fetch %s: %v", s, errOther)
	case isElsewhere && !isKnown:
		skip(SourceHint, "%s is in %s", orTop(reference), s)
	case isMissing && s.HasMore:
		skip(typo, "%s is not here, and may be in another repository", reference)
	case isMissing && !isKnown && (!wasAssumed || typo == ""):
		skip(typo, "%s is not here, and may be in %s", reference, s)
	case isMissing && !s.isCurrent() && !other.IsFetched:
		skip("", "%s is not in this checkout, and may be in %s", reference, s.Revision)
	case err != nil:
		t.Fail(rule.InvalidBuild, at, fmt.Sprintf("%s names %s, which %v", t.Name, reference, err), typo)
		t.LacksPath = isMissing
	default:
		if !isKnown && s.URL != "" && !IsUnknown(s.URL) {
			t.Note("%s was taken to be this repository", s)
			r.assumed.Store(SameURL(s.URL), true)
		}
		if !s.isCurrent() && !other.IsFetched {
			t.Note("where a source names a tag or another branch, the working files were checked instead")
		}
		return found, true
	}
	return "", false
}

// ResolveNear resolves a reference for a source whose top is a subfolder of this repository. It tries the top,
// the working folder, and each folder above the target's declaration.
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

// IsTopOfUnknown reports whether [Repository.Find] matched a source only because its path is ".". The source may
// then be another repository, so a failure to build it is not certain.
func (r *Repository) IsTopOfUnknown(s GitSource, found string) bool {
	return found == "." && !r.URLs[SameURL(s.URL)]
}

func orTop(reference string) string {
	if strings.Trim(reference, "./") == "" {
		return "all of it"
	}
	return reference
}
