package lsp_test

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
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/sourcegraph/jsonrpc2"
	protocol "github.com/tliron/glsp/protocol_3_16"

	"helm-validate/internal/cli"
	"helm-validate/internal/lsp/position"
)

// asProgram is the variable that makes the test binary act as helm-validate, for the server and its worker.
const asProgram = "RUN_AS_HELM_VALIDATE"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(cli.Main("version: test"))
	}
	m.Run()
}

// patience is how long a test waits for the server. Only a failing test waits that long.
const patience = 3 * time.Minute

type diagnostic struct {
	Range              protocol.Range
	Severity           int
	Code, Message      string
	RelatedInformation []protocol.DiagnosticRelatedInformation
}

type publication struct {
	URI         string
	Version     int32
	Diagnostics []diagnostic
}

type codeAction struct {
	Title       string `json:"title"`
	Kind        string `json:"kind"`
	IsPreferred bool   `json:"isPreferred"`
	Edit        *struct {
		DocumentChanges []struct {
			TextDocument protocol.OptionalVersionedTextDocumentIdentifier
			Edits        []protocol.TextEdit
		}
	} `json:"edit,omitempty"`
	Data json.RawMessage `json:"data,omitempty"`
}

// An editor drives a server over its pipes. File names are relative to its folder.
type editor struct {
	testing.TB
	folder   string
	server   *exec.Cmd
	conn     *jsonrpc2.Conn
	texts    map[string]string
	versions map[string]int32

	mutex    sync.Mutex
	history  []publication
	latest   map[string]publication // by URI
	messages []string
	heard    chan struct{}
}

const capabilities = `{"workspace": {"workspaceEdit": {"documentChanges": true}}, "textDocument": {
	"hover": {"contentFormat": ["markdown"]},
	"codeAction": {"dataSupport": true, "resolveSupport": {"properties": ["edit"]}}}}`

// project unpacks txtar archives into a folder whose name needs escaping in a URI.
func project(t testing.TB, archives ...string) string {
	folder := filepath.Join(t.TempDir(), "my pröject #1")
	for _, archive := range archives {
		for _, file := range txtar.Parse([]byte(archive)).Files {
			write(t, filepath.Join(folder, file.Name), string(file.Data))
		}
	}
	return folder
}

func write(t testing.TB, path, text string) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	} else if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func newEditor(t testing.TB, folder string) *editor {
	e := &editor{
		TB: t, folder: folder, server: exec.Command(os.Args[0], "--lsp",
			"--stdio"), texts: map[string]string{}, versions: map[string]int32{},
		latest: map[string]publication{}, heard: make(chan struct{}, 1),
	}
	e.server.Env, e.server.Stderr = append(os.Environ(), asProgram+"=1", "XDG_CACHE_HOME="+t.TempDir()), os.Stderr
	in, err := e.server.StdinPipe()
	e.must(err)
	out, err := e.server.StdoutPipe()
	e.must(err)
	e.must(e.server.Start())
	e.conn = jsonrpc2.NewConn(context.Background(), jsonrpc2.NewBufferedStream(struct {
		io.Reader
		io.WriteCloser
	}{out, in}, jsonrpc2.VSCodeObjectCodec{}), e)
	t.Cleanup(func() {
		_ = e.conn.Close()
		_ = e.server.Wait()
	})
	e.must(e.call("initialize", json.RawMessage(fmt.Sprintf(`{"rootUri": %q, "capabilities": %s}`, e.uri("."),
		capabilities)), nil))
	return e
}

func (e *editor) must(err error) {
	if e.Helper(); err != nil {
		e.Fatal(err)
	}
}

func (e *editor) Handle(_ context.Context, _ *jsonrpc2.Conn, message *jsonrpc2.Request) {
	var params struct {
		publication
		Message string
	}
	if err := json.Unmarshal(*message.Params, &params); err != nil {
		e.Error(err)
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if params.URI == "" {
		e.messages = append(e.messages, params.Message)
	} else {
		e.history, e.latest[params.URI] = append(e.history, params.publication), params.publication
	}
	select {
	case e.heard <- struct{}{}:
	default:
	}
}

func (e *editor) call(method string, params, result any) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return e.conn.Call(ctx, method, params, result)
}

func (e *editor) notify(method string, params any) {
	e.must(e.conn.Notify(context.Background(), method, params))
}

func (e *editor) path(name string) string { return filepath.Join(e.folder, name) }

func (e *editor) uri(name string) string {
	return (&url.URL{Scheme: "file", Path: e.path(name)}).String()
}

func (e *editor) nameOf(uri string) string {
	return strings.TrimPrefix(uri, e.uri(".")+"/")
}

func (e *editor) document(name string) protocol.TextDocumentIdentifier {
	return protocol.TextDocumentIdentifier{URI: e.uri(name)}
}

func (e *editor) text(name string) string {
	if text, open := e.texts[name]; open {
		return text
	}
	content, err := os.ReadFile(e.path(name))
	e.must(err)
	return string(content)
}

func (e *editor) open(names ...string) {
	for _, name := range names {
		e.openAs(name, e.text(name))
	}
}

func (e *editor) openAs(name, text string) {
	e.texts[name] = text
	e.versions[name]++
	e.notify("textDocument/didOpen", protocol.DidOpenTextDocumentParams{
		TextDocument: protocol.TextDocumentItem{URI: e.uri(name), Version: e.versions[name], Text: text},
	})
}

func (e *editor) close(name string) {
	delete(e.texts, name)
	e.notify("textDocument/didClose", protocol.DidCloseTextDocumentParams{TextDocument: e.document(name)})
}

func (e *editor) find(name, text string) protocol.Range {
	e.Helper()
	start := strings.Index(e.text(name), text)
	if start < 0 {
		e.Fatalf("%s has no %q:\n%s", name, text, e.text(name))
	}
	return position.NewIndex(e.text(name)).Range(start, start+len(text))
}

// marked returns the text of a range.
func (e *editor) marked(name string, r protocol.Range) string {
	index := position.NewIndex(e.text(name))
	return e.text(name)[index.Offset(r.Start):index.Offset(r.End)]
}

// replace edits the first occurrence of a text in an open document.
func (e *editor) replace(name, old, replacement string) {
	e.Helper()
	e.edit(name, protocol.TextEdit{Range: e.find(name, old), NewText: replacement})
}

func (e *editor) edit(name string, edits ...protocol.TextEdit) {
	var changes []any
	for _, edit := range slices.Backward(edits) {
		e.texts[name] = position.Apply(e.text(name), edit)
		changes = append(changes, protocol.TextDocumentContentChangeEvent{Range: &edit.Range, Text: edit.NewText})
	}
	e.versions[name]++
	e.notify("textDocument/didChange", protocol.DidChangeTextDocumentParams{
		TextDocument: protocol.VersionedTextDocumentIdentifier{TextDocumentIdentifier: e.document(name),
			Version: e.versions[name]}, ContentChanges: changes,
	})
}

// await waits for a condition, which it tests under the mutex after each message from the server.
func (e *editor) await(what string, condition func() bool) {
	e.Helper()
	for limit := time.After(patience); ; {
		e.mutex.Lock()
		met := condition()
		if e.mutex.Unlock(); met {
			return
		}
		select {
		case <-e.heard:
		case <-limit:
			e.mutex.Lock()
			said := fmt.Sprintf("%+v %q", e.latest, e.messages)
			e.mutex.Unlock()
			e.Fatalf("no %s; the server said %s", what, said)
		}
	}
}

// diagnostics returns the first diagnostics that are published for the current text of an open document.
func (e *editor) diagnostics(name string) (found []diagnostic) {
	e.Helper()
	e.await("diagnostics for "+name, func() bool {
		p := e.latest[e.uri(name)]
		found = p.Diagnostics
		return p.Version == e.versions[name]
	})
	return found
}

func codes(diagnostics []diagnostic) (all []string) {
	for _, d := range diagnostics {
		all = append(all, d.Code)
	}
	return all
}

// expect fails the test unless the first diagnostics for an open document's current text have exactly the given rules.
func (e *editor) expect(name string, rules ...string) []diagnostic {
	e.Helper()
	found := e.diagnostics(name)
	if !slices.Equal(codes(found), rules) {
		e.Fatalf("%s has %+v, want %q, in\n%s", name, found, rules, e.text(name))
	}
	return found
}

// eventually is like expect, for a file whose diagnostics change because another file was edited.
func (e *editor) eventually(name string, rules ...string) (found []diagnostic) {
	e.Helper()
	e.await(fmt.Sprintf("%q in %s", rules, name), func() bool {
		p, published := e.latest[e.uri(name)]
		found = p.Diagnostics
		return published && slices.Equal(codes(found), rules)
	})
	return found
}

func (e *editor) actions(name, at string, only ...string) (actions []codeAction) {
	e.Helper()
	e.must(e.call("textDocument/codeAction", protocol.CodeActionParams{
		TextDocument: e.document(name), Range: e.find(name, at), Context: protocol.CodeActionContext{Only: only},
	}, &actions))
	return actions
}

// choose applies the first action whose title starts as given.
func (e *editor) choose(name, at, title string) {
	e.Helper()
	actions := e.actions(name, at)
	i := slices.IndexFunc(actions, func(a codeAction) bool { return strings.HasPrefix(a.Title, title) })
	if i < 0 {
		e.Fatalf("no %q among %+v", title, actions)
	}
	e.apply(actions[i])
}

func (e *editor) apply(action codeAction) {
	if e.Helper(); action.Edit == nil {
		e.must(e.call("codeAction/resolve", action, &action))
	}
	for _, change := range action.Edit.DocumentChanges {
		name := e.nameOf(change.TextDocument.URI)
		if _, open := e.texts[name]; !open {
			e.open(name)
		} else if version := change.TextDocument.Version; version == nil || *version != e.versions[name] {
			e.Fatalf("the edit of %s is for another version", name)
		}
		e.edit(name, change.Edits...)
	}
}

// at returns the position of the last character of a text in a document.
func (e *editor) at(name, text string) protocol.TextDocumentPositionParams {
	e.Helper()
	p := e.find(name, text).End
	p.Character--
	return protocol.TextDocumentPositionParams{TextDocument: e.document(name), Position: p}
}

func (e *editor) hover(name, text string) string {
	e.Helper()
	var hover struct{ Contents protocol.MarkupContent }
	e.must(e.call("textDocument/hover", e.at(name, text), &hover))
	return hover.Contents.Value
}

// definitions returns each definition as file:text.
func (e *editor) definitions(name, text string) (found []string) {
	e.Helper()
	var locations []protocol.Location
	e.must(e.call("textDocument/definition", e.at(name, text), &locations))
	for _, l := range locations {
		found = append(found, e.nameOf(l.URI)+":"+e.marked(e.nameOf(l.URI), l.Range))
	}
	return found
}

// A runningProcess is a process with its resident memory in KiB.
type runningProcess struct{ id, parent, memory int }

// processes returns the processes that are still running.
func processes(t testing.TB) (all []runningProcess) {
	output, err := exec.Command("ps", "-A", "-o", "pid=,ppid=,rss=").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(output)) {
		var numbers [3]int
		for i, field := range strings.Fields(line) {
			numbers[i], _ = strconv.Atoi(field)
		}
		if numbers[2] > 0 {
			all = append(all, runningProcess{numbers[0], numbers[1], numbers[2]})
		}
	}
	return all
}

// worker waits until the server has started a worker, and returns it.
func (e *editor) worker() (found runningProcess) {
	e.Helper()
	poll(e, "a worker", func() bool {
		all := processes(e)
		i := slices.IndexFunc(all, func(p runningProcess) bool { return p.parent == e.server.Process.Pid })
		if i >= 0 {
			found = all[i]
		}
		return i >= 0
	})
	return found
}

func awaitEnd(t testing.TB, p runningProcess) {
	t.Helper()
	poll(t, "end of the worker", func() bool {
		return !slices.ContainsFunc(processes(t), func(other runningProcess) bool { return other.id == p.id })
	})
}

func poll(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for started := time.Now(); !condition(); time.Sleep(50 * time.Millisecond) {
		if time.Since(started) > patience {
			t.Fatal("no " + what)
		}
	}
}
