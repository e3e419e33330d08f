package lsp

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/sourcegraph/jsonrpc2"
	protocol "github.com/tliron/glsp/protocol_3_16"
)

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
