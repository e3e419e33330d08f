package lsp

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
)

type pipes struct {
	io.Reader
	io.Writer
}

func (pipes) Close() error { return nil }

func framed(body string) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body) }

func TestMalformedMessageIsAnsweredAndTheSessionGoesOn(t *testing.T) {
	const notJSON, notRequest = `"id":null,"error":{"code":-32700`, `"id":null,"error":{"code":-32600`
	for input, answer := range map[string]string{
		framed(`{"a":`):                  notJSON,
		framed(``):                       notJSON,
		framed(`{} {}`):                  notJSON,
		"Content-Type: text\r\n\r\n":     notJSON,
		"Content-Length: x\r\n\r\n{}":    notJSON,
		"Content-Length: 3\r\n\r\n[1,2]": notJSON,

		framed(`null`): notRequest,
		framed(`[]`):   notRequest,
		framed(`{}`):   notRequest,
		framed(`[{"jsonrpc":"2.0","id":7,"method":"a"}]`): notRequest,
		framed(`{"jsonrpc":"2.0","id":{},"method":"a"}`):  notRequest,

		framed(`{"jsonrpc":"2.0","id":7,"method":3}`):                          `"id":7,"error":{"code":-32600`,
		framed(`{"id":"a","method":"shutdown"}`):                               `"id":"a","error":{"code":-32600`,
		framed(`{"jsonrpc":"2.0","id":7,"method":"initialize","params":"no"}`): `"id":7,"error":{"code":-32602`,
	} {
		rest := framed(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"capabilities":{}}}`) +
			framed(`{"jsonrpc":"2.0","id":2,"method":"shutdown"}`)
		var output bytes.Buffer
		orderly := Serve(pipes{strings.NewReader(input + rest), &output}, "test", nil)
		if !orderly || !strings.Contains(output.String(), answer) {
			t.Errorf("after %q, want %s and a shutdown, got:\n%s", input, answer, &output)
		}
	}
}
