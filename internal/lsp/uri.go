package lsp

import (
	"net/url"
	"path/filepath"
	"strings"
)

// pathOf returns the path of a file URI. It reports false for any URI that is not a file on this machine.
func pathOf(uri string) (path string, isFile bool) {
	parsed, err := url.Parse(uri)
	if err != nil || parsed.Scheme != "file" || parsed.Host != "" && parsed.Host != "localhost" {
		return "", false
	}
	if path = parsed.Path; filepath.VolumeName(strings.TrimPrefix(path, "/")) != "" {
		path = strings.TrimPrefix(path, "/") // as in /C:/shop
	}
	path = filepath.Clean(filepath.FromSlash(path))
	return path, filepath.IsAbs(path)
}

// uriOf returns the URI of a path. For an open document it uses the editor's spelling, since editors compare URIs
// as text.
func (s *server) uriOf(path string) string {
	if d := s.documents[path]; d != nil {
		return d.uri
	}
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}
