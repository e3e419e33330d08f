package source

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"strings"

	"helm-validate/internal/base/download"
	"helm-validate/internal/engine"
)

// IsRemote reports whether an argument is a URL or a chart reference, and not a path.
func IsRemote(argument string) bool { return !exists(argument) && isRemote(argument) }

// FetchCached downloads a remote input into the workspace, using the same disk cache as schemas. The address is
// the URL of manifests or of a chart, oci://host/name, or repository/name. The last two may end in @VERSION.
func (w *Workspace) FetchCached(address string, how Fetching) (engine.Input, error) {
	name, get := address, func() ([]byte, error) {
		reference, version := splitVersion(address)
		how.Remote.Version = version
		// The path of Helm's repositories file is part of the key, since that file maps a repository's name to its URL.
		key := fmt.Sprintf("chart %q %q", address, how.Remote.RepositoryConfig)
		return download.Keep(key, func() ([]byte, error) { return how.Remote.Download(reference) })
	}
	if download.IsURL(address) {
		name = w.nameOf(address)
		get = func() ([]byte, error) { return getURL(address, name) }
	}
	content, err := w.downloads.Do(request{reference: address}, get)
	if err != nil {
		return engine.Input{}, err
	}
	w.Add(name, content)
	if isGzip := bytes.HasPrefix(content, []byte{0x1f, 0x8b}); isGzip {
		return engine.Input{Chart: name}, nil
	}
	return engine.Input{Manifests: []string{name}}, nil
}

// nameOf returns a unique name for a URL that is safe to show in a report.
func (w *Workspace) nameOf(address string) string {
	name := download.ShownURL(address)
	for n := 2; ; n++ {
		if owner := w.urls.Get(name, func() string { return address }); owner == address {
			return name
		}
		name = fmt.Sprintf("%s#%d", download.ShownURL(address), n)
	}
}

func getURL(address, name string) ([]byte, error) {
	content, err := download.Cached(address)
	if failure, hasAddress := errors.AsType[*url.Error](err); hasAddress {
		err = failure.Err
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot get %s: the server answered 404 Not Found", name)
	} else if err != nil {
		return nil, fmt.Errorf("cannot get %s: %w", name, err)
	}
	return content, nil
}

// splitVersion splits off a trailing @VERSION. A digest, as in oci://host/name@sha256:…, stays in the reference.
func splitVersion(address string) (reference, version string) {
	at := strings.LastIndex(address, "@")
	if at < 0 || strings.ContainsAny(address[at:], ":/") {
		return address, ""
	}
	return address[:at], address[at+1:]
}
