// Package lsp is the front end for editors: a language server that shows the engine's findings on unsaved text. It
// holds the open documents and speaks the protocol. Everything that reads a chart runs in a worker process.
package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os/exec"
	"sync"

	"github.com/sourcegraph/jsonrpc2"
	protocol "github.com/tliron/glsp/protocol_3_16"

	"helm-validate/internal/base/panics"
	"helm-validate/internal/lsp/worker"
)

const name = "helm-validate"

// The errors that the protocol defines.
var (
	errNotInitialized = &jsonrpc2.Error{Code: -32002, Message: "the server has not been initialized"}
	errCancelled      = &jsonrpc2.Error{Code: -32800, Message: "cancelled"}
	errModified       = &jsonrpc2.Error{Code: -32801, Message: "the text has changed"}
)

// A server is one session with an editor.
type server struct {
	version string
	conn    *jsonrpc2.Conn
	worker  *worker.Supervisor
	// session is cancelled when the connection closes. Calling exit closes the connection.
	session context.Context
	exit    context.CancelFunc

	mutex                 sync.Mutex
	initialized, shutDown bool
	client                client
	folders               []string
	documents             map[string]*document // by path
	// current is cancelled by the next change to any file, which stops all work on the old text.
	current       context.Context
	cancelCurrent context.CancelCauseFunc
	// changed is signalled when a check is needed, and when one has finished.
	changed   *sync.Cond
	edits     int              // counts the times that a document was opened or edited
	shown     map[string]shown // by path
	sentNotes map[string]bool  // by text
	requests  map[jsonrpc2.ID]context.CancelCauseFunc
}

// Serve talks to an editor until it disconnects, and reports whether the editor asked for a shutdown first. It
// calls command to start each worker process.
func Serve(stream io.ReadWriteCloser, version string, command func() *exec.Cmd) (orderly bool) {
	s := &server{
		version: version, worker: worker.NewSupervisor(command), documents: map[string]*document{},
		shown: map[string]shown{}, sentNotes: map[string]bool{}, requests: map[jsonrpc2.ID]context.CancelCauseFunc{},
	}
	s.session, s.exit = context.WithCancel(context.Background())
	s.current, s.cancelCurrent = context.WithCancelCause(s.session)
	s.changed = sync.NewCond(&s.mutex)

	s.mutex.Lock() // so that no message is handled before s.conn is set
	s.conn = jsonrpc2.NewConn(s.session, newTolerantStream(stream), s)
	s.mutex.Unlock()
	go s.keepChecking()
	go s.watchDisk()
	<-s.conn.DisconnectNotify()
	s.exit()
	s.worker.Close()

	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.changed.Broadcast()
	return s.shutDown
}

// Handle implements [jsonrpc2.Handler]. Notifications are handled in order. Requests run concurrently, until they
// are cancelled or the text changes.
func (s *server) Handle(_ context.Context, _ *jsonrpc2.Conn, message *jsonrpc2.Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if message.Notif {
		if err := panics.Try(func() error { return s.handleNotification(message) }); err != nil {
			s.log(protocol.MessageTypeError, message.Method+": "+err.Error())
		}
		return
	}
	handle, err := s.handlerOf(message)
	if err != nil {
		s.reply(message.ID, nil, err)
	}
	if err != nil || handle == nil {
		return
	}
	ctx, cancel := context.WithCancelCause(s.current)
	s.requests[message.ID] = cancel
	go func() {
		defer cancel(nil)
		s.mutex.Lock()
		defer s.mutex.Unlock()
		var result any
		err := panics.Try(func() (err error) {
			result, err = handle(ctx)
			return err
		})
		delete(s.requests, message.ID)
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		s.reply(message.ID, result, err)
	}()
}

func (s *server) handleNotification(message *jsonrpc2.Request) error {
	switch message.Method {
	case protocol.MethodExit:
		s.exit()
	case protocol.MethodCancelRequest:
		return notify(message, s.cancelRequest)
	}
	if !s.initialized || s.shutDown {
		return nil
	}
	switch message.Method {
	case protocol.MethodTextDocumentDidOpen:
		return notify(message, s.didOpen)
	case protocol.MethodTextDocumentDidChange:
		return notify(message, s.didChange)
	case protocol.MethodTextDocumentDidClose:
		return notify(message, s.didClose)
	case protocol.MethodWorkspaceDidChangeWorkspaceFolders:
		return notify(message, s.didChangeFolders)
	case protocol.MethodTextDocumentDidSave, protocol.MethodWorkspaceDidChangeWatchedFiles:
		go s.pollDisk()
	}
	return nil
}

// A handler answers a request, and is called with the mutex held. Its result is encoded as JSON.
type handler func(context.Context) (any, error)

// handlerOf returns the handler for a request. It answers initialize and shutdown itself, and returns nil for
// those.
func (s *server) handlerOf(message *jsonrpc2.Request) (handler, error) {
	switch {
	case message.Method == protocol.MethodInitialize && !s.initialized:
		return nil, notify(message, func(params initializeParams) { s.reply(message.ID, s.initialize(params), nil) })
	case !s.initialized:
		return nil, errNotInitialized
	case s.shutDown:
		return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidRequest, Message: "the server has been shut down"}
	}
	switch message.Method {
	case protocol.MethodShutdown:
		s.shutDown = true
		s.cancelCurrent(errCancelled)
		s.reply(message.ID, nil, nil)
		return nil, nil
	case protocol.MethodTextDocumentHover:
		return bind(message, s.hover)
	case protocol.MethodTextDocumentDefinition:
		return bind(message, s.definition)
	case protocol.MethodTextDocumentCodeAction:
		return bind(message, s.codeActions)
	case protocol.MethodCodeActionResolve:
		return bind(message, s.resolve)
	}
	return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeMethodNotFound, Message: message.Method + " is not supported"}
}

func (s *server) cancelRequest(params struct{ ID jsonrpc2.ID }) {
	if cancel := s.requests[params.ID]; cancel != nil {
		cancel(errCancelled)
	}
}

func decode[Params any](message *jsonrpc2.Request) (params Params, err error) {
	if message.Params == nil {
		err = errors.New("there are none")
	} else {
		err = json.Unmarshal(*message.Params, &params)
	}
	if err != nil {
		text := "cannot read the parameters: " + err.Error()
		return params, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidParams, Message: text}
	}
	return params, nil
}

func notify[Params any](message *jsonrpc2.Request, handle func(Params)) error {
	params, err := decode[Params](message)
	if err == nil {
		handle(params)
	}
	return err
}

func bind[P, R any](message *jsonrpc2.Request, handle func(context.Context, P) (R, error)) (handler, error) {
	params, err := decode[P](message)
	return func(ctx context.Context) (any, error) { return handle(ctx, params) }, err
}

// reply and send ignore a failed write, because the connection then closes anyway.
func (s *server) reply(id jsonrpc2.ID, result any, err error) {
	if err == nil {
		_ = s.conn.Reply(s.session, id, result)
		return
	}
	failure, isProtocol := errors.AsType[*jsonrpc2.Error](err)
	if !isProtocol {
		failure = &jsonrpc2.Error{Code: jsonrpc2.CodeInternalError, Message: err.Error()}
	}
	_ = s.conn.ReplyWithError(s.session, id, failure)
}

func (s *server) send(method string, params any) { _ = s.conn.Notify(s.session, method, params) }

func (s *server) log(level protocol.MessageType, text string) {
	s.send(protocol.ServerWindowLogMessage, protocol.LogMessageParams{Type: level, Message: text})
}
