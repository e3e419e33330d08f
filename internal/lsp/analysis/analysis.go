// Package analysis answers an editor's questions by running the engine on unsaved text. It
// runs in the worker process, and its questions and answers travel as JSON.
package analysis

import (
	"context"
	"errors"
	"io/fs"
	"sync"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"helm-validate/internal/base/panics"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/engine"
	"helm-validate/internal/finding"
)

// A Topic is what a question asks for.
type Topic string

// The topics.
const (
	Check      Topic = "check"
	Hover      Topic = "hover"
	Definition Topic = "definition"
	FixAll     Topic = "fix all"
)

// A Question is about an open document.
type Question struct {
	Topic Topic
	// File is an absolute path. Workspace is the editor's folder that holds it, if one does.
	File, Workspace string
	Position        protocol.Position
}

// An Answer has the fields of its question's topic.
type Answer struct {
	// Covers are the other open documents whose check would be the same.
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

// A Subject is a file for which jobs are wanted.
type Subject struct {
	Files           fs.FS
	File, Workspace string
	// Charts is for the cache of the jobs.
	Charts *engine.Charts
	// Search looks through the repository for what uses a file or a folder, and reports whether
	// anything does. One that has found nothing is not repeated for edits to the subject itself.
	Search func(subject string, find func() bool) bool
	// Began is for a render outside the plan's jobs. Its result is to be called as that ends.
	Began func() (ended func())
}

// A Plan says how a file is checked. It has no jobs for a file that is none of our business.
type Plan struct {
	Jobs []Job
	// Covers, if set, reports whether another file has the same jobs.
	Covers func(file string) bool
	Notes  []finding.Note
}

// A Job has a name that tells it from the others of its plan.
type Job struct {
	engine.Job
	Name string
}

// An Analyzer answers one question at a time.
type Analyzer struct {
	// Plan applies the user's settings. Its jobs must not use the network.
	Plan func(Subject) (Plan, error)

	charts engine.Charts
	misses misses
	// running counts the jobs whose work has not ended.
	running sync.WaitGroup
}

// Answer takes the texts of all open documents, by path, and returns as soon as the context
// ends. Before the work that may end the process, it tells which documents a check covers.
func (a *Analyzer) Answer(ctx context.Context, q Question, texts map[string]string, planned func(covers []string)) (answer Answer) {
	files, covers, done := newSnapshot(texts), make(chan []string), make(chan error, 1)
	s := &inquiry{Analyzer: a, Question: q, files: files, sources: newSources(files), planned: covers}
	work := map[Topic]func(context.Context) error{Check: s.check, Hover: s.hover, Definition: s.define, FixAll: s.fixAll}[q.Topic]
	a.running.Go(func() {
		var err error
		if caught := panics.Catch(func() { err = work(ctx) }); caught != nil {
			err = caught
		}
		done <- err
	})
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

// Wait returns once no work is left of the answers so far. A render that was given up goes
// on, and may never end.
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

func (s *inquiry) plan(files fs.FS) (Plan, error) {
	return s.Plan(Subject{
		Files: files, File: s.File, Workspace: s.Workspace, Charts: &s.charts, Began: s.began,
		Search: func(subject string, find func() bool) bool { return s.misses.search(s.files, subject, find) },
	})
}

func (a *Analyzer) began() (ended func()) {
	a.running.Add(1)
	return a.running.Done
}

// run checks jobs side by side as long as they are for one version, since feature gates are global.
func (s *inquiry) run(ctx context.Context, jobs []Job) (reports []finding.Report, err error) {
	env := engine.Env{Cache: &engine.Cache{Charts: &s.charts}, Began: s.began}
	for len(jobs) > 0 {
		count := 1
		for count < len(jobs) && jobs[count].Cluster.Version.Value == jobs[0].Cluster.Version.Value {
			count++
		}
		more, err := parallel.Try(jobs[:count], func(job Job) (finding.Report, error) { return engine.Check(ctx, job.Job, env) })
		if err != nil {
			return nil, err
		}
		reports, jobs = append(reports, more...), jobs[count:]
	}
	return reports, nil
}

func (s *inquiry) check(ctx context.Context) error {
	plan, err := s.plan(s.files)
	var covers []string
	for file := range s.files.texts {
		if file != s.File && plan.Covers != nil && plan.Covers(file) {
			covers = append(covers, file)
		}
	}
	select {
	case s.planned <- covers:
	case <-ctx.Done():
		return ctx.Err()
	}
	if err != nil {
		return err
	}
	reports, err := s.run(ctx, plan.Jobs)
	if err != nil {
		return err
	}
	report := finding.Combine(append(reports, finding.Report{Notes: plan.Notes})...)
	for _, f := range report.Findings {
		d := s.diagnostic(f)
		s.answer.Diagnostics = append(s.answer.Diagnostics, d)
		if echo, wanted := s.echo(d, f); wanted {
			s.answer.Diagnostics = append(s.answer.Diagnostics, echo)
		}
	}
	s.answer.Notes = report.Notes
	return nil
}
