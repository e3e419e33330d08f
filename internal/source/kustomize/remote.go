package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	neturl "net/url"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"helm-validate/internal/base/download"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// includeAll adds the entries of a list field to a layer. It points the remote ones at their local copies, and
// leaves out those that have none.
func (b *build) includeAll(l *layer, field string, above []string) {
	var kept []placed.Value
	hasRemote := false
	for _, entry := range l.kustomization.Items(field) {
		folder, name := l.folder, entry.Text()
		if isRemote(name) {
			hasRemote = true
			found, isAvailable := b.localCopy(entry)
			if !isAvailable {
				continue
			}
			relative, _ := filepath.Rel(l.folder, found) // both are relative to the top
			folder, name = ".", found
			entry = entry.Becomes("./" + filepath.ToSlash(relative))
		}
		if found, exists := b.resolve(folder, name, entry); exists {
			b.include(l, field, entry, found, above)
		}
		kept = append(kept, entry)
	}
	if hasRemote {
		l.kustomization = l.kustomization.WithItems(field, kept)
	}
}

// localCopy returns the path at which a remote entry can be read. If there is none, the entry is left out.
func (b *build) localCopy(entry placed.Value) (found string, isAvailable bool) {
	shown := download.ShownURL(entry.Text())
	source, inner := parseRemote(entry)
	var mount deploy.Mount
	var err error
	if isFileOnWeb(entry.Text()) {
		found, err = b.Repository.OpenFile(entry)
	} else if mount, err = b.Repository.Open(source); err == nil {
		found, err = b.Repository.Resolve(mount.Top, inner)
	}
	switch {
	case errors.Is(err, deploy.ErrNotFetched):
		b.target.Fail(rule.UncheckedSource, entry, shown+" is remote, and was not checked", deploy.SourceHint)
		b.lacksParts = true
	case err != nil && mount.IsFetched:
		b.refuse(entry, fmt.Sprintf("%s %v", shown, err), b.Repository.DidYouMean(mount.Top, inner))
	case err != nil && mount.Name != "": // the checkout may be of another revision
		b.leaveOut(entry, fmt.Sprintf("%s was not checked: in %s it %v", shown, mount.Name, err))
	case err != nil:
		b.leaveOut(entry, fmt.Sprintf("%s was not checked: cannot fetch it: %v", shown, err))
	}
	if err == nil && !b.Repository.IsFetched(entry) {
		b.Repository.UseMount(b.target, found, entry)
	}
	return found, err == nil
}

// isFileOnWeb reports whether an entry is the URL of a manifest, and not of a git repository.
func isFileOnWeb(entry string) bool {
	address, _, _ := strings.Cut(entry, "?")
	return download.IsURL(entry) && yamldoc.IsFileName(address) && repositoryEnd.FindString(afterScheme(address)) == ""
}

func afterScheme(address string) string {
	if _, rest, hasScheme := strings.Cut(address, "://"); hasScheme {
		return rest
	}
	return address
}

var (
	// repositoryEnd matches a URL up to a marker that ends the repository's part of it.
	repositoryEnd = regexp.MustCompile(`^(?:.*?/_git/[^/]+|.+?//|.*?\.git(?:/|$))`)
	// ownerAndName matches the host and the first two names of the path, which are the repository by default.
	ownerAndName = regexp.MustCompile(`^(?:[^/]*@)?[^/:]+(?::\d+)?[/:][^/]+/[^/]+`)
)

// parseRemote splits a remote base into its repository and the path inside it.
func parseRemote(entry placed.Value) (_ deploy.GitSource, inner string) {
	address, query, _ := strings.Cut(strings.TrimPrefix(entry.Text(), "git::"), "?")
	if rest, isShort := strings.CutPrefix(address, "github.com"); isShort && rest != "" {
		address = "https://github.com/" + rest[1:]
	}
	rest := afterScheme(address)
	repository := cmp.Or(repositoryEnd.FindString(rest), ownerAndName.FindString(rest), rest)
	parameters, _ := neturl.ParseQuery(query) // like kustomize, use the parameters that do parse
	source := deploy.GitSource{
		URL:      strings.TrimRight(strings.TrimSuffix(address, rest)+repository, "/"),
		Revision: cmp.Or(parameters.Get("ref"), parameters.Get("version")),
		At:       entry,
	}
	return source, path.Clean("./" + strings.TrimPrefix(rest, repository))
}
