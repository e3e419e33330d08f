// Package worker runs the analysis in a second process. Helm's engine cannot be stopped, and
// a template can use up the stack or the memory, so the only sure end is that of a process.
package worker

import "helm-validate/internal/lsp/analysis"

// A request goes to the worker, as a line of JSON. One without a question cancels the last.
type request struct {
	Question *analysis.Question
	// Changed and Closed are the documents that differ from those of the last question.
	Changed map[string]string
	Closed  []string
}

// A reply comes back. To each question there is perhaps one with Covers, then one with the
// Answer, and then one with Idle.
type reply struct {
	Covers []string
	Answer *analysis.Answer
	// Idle says that no work is left.
	Idle bool
}
