package lsp

import (
	"net/url"
	"path/filepath"
	"strings"
)

// pathOf takes only the URIs of this machine's files.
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

// uriOf keeps the editor's own spelling for an open document, since editors compare URIs as text.
func (s *server) uriOf(path string) string {
	if d := s.documents[path]; d != nil {
		return d.uri
	}
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}
