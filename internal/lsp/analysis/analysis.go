// Package analysis answers an editor's questions by running the engine on unsaved text. It
// runs in the worker process, and its questions and answers travel as JSON.
package analysis

import (
	"context"
	"errors"
	"sync"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"helm-validate/internal/base/panics"
	"helm-validate/internal/engine"
	"helm-validate/internal/finding"
)

// A Topic is what a question asks for.
type Topic string

// The topics are the diagnostics of a file, a hover, the definition of a value, and the edits of --fix.
const (
	Check      Topic = "check"
	Hover      Topic = "hover"
	Definition Topic = "definition"
	FixAll     Topic = "fix all"
)

// A Question is about an open document.
type Question struct {
	Topic Topic
	// File is an absolute path. Workspace is the editor's folder that contains the file, or "".
	File, Workspace string
	Position        protocol.Position
}

// An Answer is the result of a Question. Only the fields for the question's topic are set.
type Answer struct {
	// Covers lists the other open documents whose jobs are the same as this file's, so that they need no check of
	// their own.
	Covers      []string
	Diagnostics []Diagnostic
	Notes       []finding.Note

	Sections    []Section
	Definitions []Place
	Edits       []protocol.TextEdit

	// Failure says why there is no answer.
	Failure *Diagnostic
	Reads   Reads
}

// Err returns the failure, if there is one.
func (a Answer) Err() error {
	if a.Failure == nil {
		return nil
	}
	return errors.New(a.Failure.Message)
}

// maxKeptCharts limits how many loaded charts stay in memory between questions.
const maxKeptCharts = 8

// An Analyzer answers one question at a time.
type Analyzer struct {
	// Arguments are the language server's command line. They must include --lsp, which keeps the jobs offline.
	Arguments []string

	charts *engine.RecentCharts
	misses misses
	// running counts the work that is still in progress, including work that was cancelled.
	running sync.WaitGroup
}

// Answer answers a question, given the texts of all open documents by path. It returns as soon as the context ends.
// For the topic Check, it first passes [Answer.Covers] to the function planned, so that the server has that list even
// if a render crashes the process.
func (a *Analyzer) Answer(ctx context.Context, q Question, texts map[string]string, planned func([]string)) Answer {
	if a.charts == nil {
		a.charts = engine.NewRecentCharts(maxKeptCharts)
	}
	var answer Answer
	files, covers, done := newSnapshot(texts), make(chan []string), make(chan error, 1)
	s := &inquiry{Analyzer: a, Question: q, files: files, sources: newSources(files), planned: covers}
	work := map[Topic]func(context.Context) error{
		Check: s.check, Hover: s.hover, Definition: s.define, FixAll: s.fixAll,
	}[q.Topic]
	a.running.Go(func() { done <- panics.Try(func() error { return work(ctx) }) })
	for {
		var err error
		select {
		case answer.Covers = <-covers:
			planned(answer.Covers)
			continue
		case err = <-done:
			s.answer.Covers = answer.Covers
			answer = s.answer
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		if err != nil {
			answer.Failure = newSources(files).failure(q.File, err)
		}
		answer.Reads = files.reads()
		return answer
	}
}

// Wait blocks until all work for the earlier questions has stopped. A cancelled render keeps running, and may
// never stop.
func (a *Analyzer) Wait() { a.running.Wait() }

// An inquiry is the state of one question as it is answered.
type inquiry struct {
	*Analyzer
	Question
	files   *snapshot
	sources sources
	planned chan<- []string
	answer  Answer
}

func (q *inquiry) check(ctx context.Context) error {
	plan, err := q.plan(q.files)
	var covers []string
	for file := range q.files.texts {
		if file != q.File && plan.covers(file) {
			covers = append(covers, file)
		}
	}
	select {
	case q.planned <- covers:
	case <-ctx.Done():
		return ctx.Err()
	}
	if err != nil {
		return err
	}
	reports, err := plan.session.Run(ctx, plan.Jobs)
	if err != nil {
		return err
	}
	report := finding.Combine(append(reports, plan.Report)...)
	for _, f := range report.Findings {
		d := q.diagnostic(f)
		q.answer.Diagnostics = append(q.answer.Diagnostics, d)
		if echo, wanted := q.echo(d, f); wanted {
			q.answer.Diagnostics = append(q.answer.Diagnostics, echo)
		}
	}
	q.answer.Notes = report.Notes
	return nil
}
