package lsp

import (
	"context"
	"time"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"helm-validate/internal/lsp/analysis"
)

// A result is the outcome of a check.
type result struct {
	analysis.Answer
	// stale is set once any file that the check read has changed.
	stale bool
	// crashed is set if the worker died, so that it is unknown which files the check read.
	crashed bool
}

func (r *result) dependsOn(document string) bool { return r.crashed || r.Reads.Documents[document] }

// invalidate cancels all work in progress, and marks the results that a change affects as stale.
func (s *server) invalidate(affected func(*result) bool) {
	for _, d := range s.documents {
		d.result.stale = d.result.stale || affected(d.result)
	}
	s.cancelCurrent(errModified)
	s.current, s.cancelCurrent = context.WithCancelCause(s.session)
	s.changed.Broadcast()
}

// keepChecking checks each document whose result is stale, starting with the one that was edited last.
func (s *server) keepChecking() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for s.session.Err() == nil && !s.shutDown {
		var next *document
		for _, d := range s.documents {
			if d.result.stale && (next == nil || d.touched > next.touched) {
				next = d
			}
		}
		if next == nil {
			s.changed.Wait()
		} else {
			s.check(s.current, next)
		}
	}
}

func (s *server) check(ctx context.Context, d *document) {
	answer, err := s.ask(ctx, d, analysis.Check, protocol.Position{})
	if ctx.Err() != nil {
		return
	}
	r := &result{Answer: answer, crashed: err != nil}
	if r.crashed {
		r.Failure = analysis.Unchecked(analysis.Place{File: d.path}, err)
	}
	for _, path := range append(answer.Covers, d.path) {
		s.documents[path].result = r
	}
	s.publish()
	s.tell(answer.Notes)
	s.changed.Broadcast()
}

// diskInterval is how often the server polls the files that checks have read. Not all editors can watch files, and
// none knows which files matter.
const diskInterval = time.Second

func (s *server) watchDisk() {
	for ticks := time.Tick(diskInterval); ; {
		select {
		case <-ticks:
			s.pollDisk()
		case <-s.session.Done():
			return
		}
	}
}

func (s *server) pollDisk() {
	outdated := map[*result]bool{}
	s.mutex.Lock()
	for _, d := range s.documents {
		if !d.result.stale {
			outdated[d.result] = false
		}
	}
	s.mutex.Unlock()
	for r := range outdated {
		outdated[r] = r.Reads.Outdated()
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, d := range s.documents {
		if outdated[d.result] && !d.result.stale && !s.shutDown {
			s.invalidate(func(r *result) bool { return outdated[r] })
		}
	}
}
