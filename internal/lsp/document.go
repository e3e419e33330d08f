package lsp

import (
	"context"
	"net/url"
	"path/filepath"
	"strings"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"helm-validate/internal/lsp/analysis"
	"helm-validate/internal/lsp/position"
)

// A document is a file that the editor has open.
type document struct {
	uri, path, text string
	version         protocol.Integer
	// lastEdit is the value of server.edits when the document was last opened or edited.
	lastEdit int
	// result is from the last check, and may be shared with other documents. It is never nil.
	result *result
}

func (s *server) documentAt(uri string) *document {
	path, _ := pathOf(uri)
	return s.documents[path]
}

func (s *server) didOpen(params protocol.DidOpenTextDocumentParams) {
	item := params.TextDocument
	if path, isFile := pathOf(item.URI); isFile {
		s.edits++
		s.documents[path] = &document{item.URI, path, item.Text, item.Version, s.edits, &result{}}
		// Mark every result as stale, because any earlier check may have read this file from disk, possibly through
		// a different path.
		s.invalidate(func(*result) bool { return true })
	}
}

func (s *server) didChange(params protocol.DidChangeTextDocumentParams) {
	d := s.documentAt(params.TextDocument.URI)
	if d == nil {
		return
	}
	for _, change := range params.ContentChanges {
		switch change := change.(type) {
		case protocol.TextDocumentContentChangeEvent:
			d.text = position.Apply(d.text, protocol.TextEdit{Range: *change.Range, NewText: change.Text})
		case protocol.TextDocumentContentChangeEventWhole:
			d.text = change.Text
		}
	}
	s.edits++
	d.version, d.lastEdit = params.TextDocument.Version, s.edits
	s.invalidate(func(r *result) bool { return r == d.result || r.dependsOn(d.path) })
}

func (s *server) didClose(params protocol.DidCloseTextDocumentParams) {
	if d := s.documentAt(params.TextDocument.URI); d != nil {
		delete(s.documents, d.path)
		s.invalidate(func(r *result) bool { return r == d.result || r.dependsOn(d.path) })
		s.publish()
	}
}

// ask sends a question about a document to the worker. The caller must hold the mutex, which is released while ask
// waits.
func (s *server) ask(
	ctx context.Context, d *document, topic analysis.Topic, at protocol.Position,
) (analysis.Answer, error) {
	texts := make(map[string]string, len(s.documents))
	for path, open := range s.documents {
		texts[path] = open.text
	}
	question := analysis.Question{Topic: topic, File: d.path, Workspace: s.folderOf(d.path), Position: at}
	s.mutex.Unlock()
	defer s.mutex.Lock()
	return s.worker.Ask(ctx, question, texts)
}

// awaitCheck waits until a document's check is up to date, and returns the document. It returns nil if the document
// is not open or could not be checked. The caller must hold the mutex.
func (s *server) awaitCheck(ctx context.Context, uri string) *document {
	defer context.AfterFunc(ctx, func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.changed.Broadcast()
	})()
	d := s.documentAt(uri)
	for d != nil && d.result.stale && ctx.Err() == nil {
		s.changed.Wait()
	}
	if d == nil || ctx.Err() != nil || d.result.Failure != nil {
		return nil
	}
	return d
}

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
