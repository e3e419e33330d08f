// Package worker runs the analysis in a second process. Helm's engine cannot be stopped, and a template can
// exhaust the stack or the memory, so the only sure way to stop a check is to kill its process.
package worker

import "helm-validate/internal/lsp/analysis"

// A request is one line of JSON from the server to the worker. A request without a question cancels the previous
// one.
type request struct {
	Question *analysis.Question
	// Changed and Closed are the documents that differ from those of the last question.
	Changed map[string]string
	Closed  []string
}

// A reply is one line of JSON from the worker. Each question gets an optional reply with Covers, then one with the
// Answer, and then one with Idle.
type reply struct {
	Covers []string
	Answer *analysis.Answer
	// Idle says that no work is left.
	Idle bool
}
