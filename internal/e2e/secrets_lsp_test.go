package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/sourcegraph/jsonrpc2"
	protocol "github.com/tliron/glsp/protocol_3_16"
)

// A transcript records all output of a language server.
type transcript struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (r *transcript) Write(text []byte) (int, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.text.Write(text)
}

func (r *transcript) String() string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.text.String()
}

// Handle ignores the server's notifications, which are in the transcript already.
func (*transcript) Handle(context.Context, *jsonrpc2.Conn, *jsonrpc2.Request) {}

// editorTranscript opens each file of a case in the language server, asks for its code actions and for hovers on its
// template actions, and returns all of the server's output.
func editorTranscript(t *testing.T, folder string, archive *txtar.Archive, arguments []string) string {
	if i := slices.Index(arguments, "-f"); i >= 0 {
		must(t, os.WriteFile(filepath.Join(folder, ".helm-validate.yaml"), []byte("values: "+arguments[i+1]), 0o644))
	}
	said, server := &transcript{}, exec.Command(program, "--lsp")
	server.Env, server.Stderr = environment("HOME="+t.TempDir()), said
	in, err := server.StdinPipe()
	must(t, err)
	out, err := server.StdoutPipe()
	must(t, err)
	must(t, server.Start())
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	pipes := struct {
		io.Reader
		io.WriteCloser
	}{io.TeeReader(out, said), in}
	conn := jsonrpc2.NewConn(ctx, jsonrpc2.NewBufferedStream(pipes, jsonrpc2.VSCodeObjectCodec{}), said)
	defer func() {
		_ = conn.Close()
		_ = server.Wait()
	}()
	uri := func(name string) string {
		return (&url.URL{Scheme: "file", Path: filepath.Join(folder, name)}).String()
	}
	ask := func(method string, params any) { must(t, conn.Call(ctx, method, params, nil)) }
	ask("initialize", json.RawMessage(fmt.Sprintf(`{"rootUri": %q, "capabilities": {}}`, uri("."))))
	for _, file := range archive.Files {
		if strings.HasPrefix(file.Name, "fixed/") {
			continue
		}
		document, lines := protocol.TextDocumentIdentifier{URI: uri(file.Name)}, strings.Split(string(file.Data), "\n")
		opened := protocol.TextDocumentItem{URI: document.URI, Version: 1, Text: string(file.Data)}
		must(t, conn.Notify(ctx, "textDocument/didOpen", protocol.DidOpenTextDocumentParams{TextDocument: opened}))
		whole := protocol.Range{End: protocol.Position{Line: uint32(len(lines))}}
		ask("textDocument/codeAction", protocol.CodeActionParams{TextDocument: document, Range: whole})
		for number, line := range lines {
			if _, action, found := strings.Cut(line, "{{"); found {
				column := len(line) - len(action) + strings.LastIndex(action, ".") + 1
				at := protocol.Position{Line: uint32(number), Character: uint32(column)}
				ask("textDocument/hover", protocol.TextDocumentPositionParams{TextDocument: document, Position: at})
			}
		}
	}
	return said.String()
}
