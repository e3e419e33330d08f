// Package worker runs the analysis in a second process. Helm's engine cannot be stopped, and a template can
// exhaust the stack or the memory, so the only sure way to stop a check is to kill its process.
package worker

import (
	"encoding/json"
	"errors"
	"io"
	"maps"

	"helm-validate/internal/jobs"
	"helm-validate/internal/lsp/analysis"
)

// A request is one line of JSON from the server to the worker. A request without a question cancels the previous
// one.
type request struct {
	Question *analysis.Question
	// Changed holds the text of each document that was opened or edited since the last question. Closed lists the
	// documents that were closed since then.
	Changed map[string]string
	Closed  []string
}

// A reply is one line of JSON from the worker. Each question gets an optional reply with Covers, then one with the
// Answer, and then one with Idle.
type reply struct {
	Covers []string
	Answer *analysis.Answer
	// Idle is set once all work for the question has stopped.
	Idle bool
}

// Serve runs in the worker process, and answers the server's requests. It returns as soon as its input ends, even
// if work is still running, so that a worker never outlives its server.
func Serve(in io.Reader, out io.Writer, analyzer *analysis.Analyzer) error {
	requests, replies := json.NewDecoder(in), json.NewEncoder(out)
	texts, cancel := map[string]string{}, func() {}
	for {
		var r request
		if err := requests.Decode(&r); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		} else if r.Question == nil {
			cancel()
			continue
		}
		texts = maps.Clone(texts)
		maps.Copy(texts, r.Changed)
		for _, path := range r.Closed {
			delete(texts, path)
		}
		ctx, stop := jobs.Guard()
		cancel = stop
		go func(texts map[string]string) {
			// A write fails only if the server is gone, and then the input ends too.
			planned := func(covers []string) { _ = replies.Encode(reply{Covers: covers}) }
			answer := analyzer.Answer(ctx, *r.Question, texts, planned)
			stop()
			_ = replies.Encode(reply{Answer: &answer})
			analyzer.Wait()
			_ = replies.Encode(reply{Idle: true})
		}(texts)
	}
}
