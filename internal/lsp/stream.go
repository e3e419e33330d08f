package lsp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/sourcegraph/jsonrpc2"
)

// A tolerantStream answers a malformed message with an error, and reads on. The library's own
// stream would close the connection.
type tolerantStream struct {
	// ObjectStream does the writing.
	jsonrpc2.ObjectStream
	input *bufio.Reader
}

func newTolerantStream(connection io.ReadWriteCloser) tolerantStream {
	output := jsonrpc2.NewBufferedStream(connection, jsonrpc2.VSCodeObjectCodec{})
	return tolerantStream{output, bufio.NewReader(connection)}
}

// A refusal is the response to a malformed message. Its id is null if the message had no valid id.
type refusal struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Error   *jsonrpc2.Error `json:"error"`
}

// ReadObject implements [jsonrpc2.ObjectStream]. It fails only if the connection does.
func (s tolerantStream) ReadObject(message any) error {
	for {
		body, err := s.readBody()
		if err != nil {
			return err
		}
		id, failure := decodeMessage(body, message)
		if failure == nil {
			return nil
		}
		if err := s.WriteObject(refusal{"2.0", id, failure}); err != nil {
			return err
		}
	}
}

// contentLength matches the header anywhere in a line, because after a message with a wrong length, the rest of that
// message's body comes before the next header.
var contentLength = regexp.MustCompile(`(?i)content-length:\s*(\d+)\s*$`)

// readBody returns an empty body for a header that has no length.
func (s tolerantStream) readBody() ([]byte, error) {
	var length int64
	for hasHeader := false; ; {
		line, err := s.input.ReadString('\n')
		if err != nil {
			return nil, err
		}
		isBlank := strings.TrimSpace(line) == ""
		if isBlank && hasHeader {
			break
		}
		hasHeader = !isBlank
		if found := contentLength.FindStringSubmatch(line); found != nil {
			if length, err = strconv.ParseInt(found[1], 10, 32); err != nil {
				length = 0
			}
		}
	}
	var body bytes.Buffer
	_, err := io.CopyN(&body, s.input, length)
	return body.Bytes(), err
}

// usableID matches a string or a number.
var usableID = regexp.MustCompile(`^["\d-]`)

// decodeMessage decodes a body into message. If the body is malformed, it returns the id and the error to respond
// with.
func decodeMessage(body []byte, message any) (id json.RawMessage, failure *jsonrpc2.Error) {
	if !json.Valid(body) {
		return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeParseError, Message: "the message is not JSON"}
	}
	var envelope struct {
		ID      json.RawMessage `json:"id"`
		Version string          `json:"jsonrpc"`
	}
	if json.Unmarshal(body, &envelope) == nil && envelope.Version == "2.0" && json.Unmarshal(body, message) == nil {
		return nil, nil
	}
	reflect.ValueOf(message).Elem().SetZero() // a part of it may have been filled in
	if usableID.Match(envelope.ID) {
		id = envelope.ID
	}
	return id, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidRequest, Message: "the message is not a JSON-RPC 2.0 request"}
}
