package worker

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"helm-validate/internal/lsp/analysis"
)

const (
	// grace is how long work that nobody waits for may go on. Most ends by itself with the
	// render that it is in, which spares the start of a new process.
	grace = 300 * time.Millisecond
	// patience ends a question that hangs outside a render, where no timeout applies.
	patience = 5 * time.Minute
)

// A Supervisor keeps one worker, and replaces it when it dies or does not stop.
type Supervisor struct {
	command func() *exec.Cmd
	// idle holds the worker between questions, or nil if there is none yet.
	idle chan *process
}

// NewSupervisor starts nothing yet. The command must run [Serve] on its stdin and stdout.
func NewSupervisor(command func() *exec.Cmd) *Supervisor {
	s := &Supervisor{command, make(chan *process, 1)}
	s.idle <- nil
	return s
}

// Close ends the worker. The contexts of all questions must have ended.
func (s *Supervisor) Close() {
	if p := <-s.idle; p != nil {
		_ = p.kill() // there is nothing to tell of its status
	}
}

// Ask waits its turn. Beside an error, the answer has what the worker told before it failed.
func (s *Supervisor) Ask(ctx context.Context, q analysis.Question, texts map[string]string) (answer analysis.Answer, err error) {
	var p *process
	select {
	case p = <-s.idle:
	case <-ctx.Done():
		return answer, ctx.Err()
	}
	if p == nil || p.ended() {
		if p, err = start(s.command()); err != nil {
			s.idle <- nil
			return answer, fmt.Errorf("cannot start a worker: %w", err)
		}
	}
	defer func() { go func() { s.idle <- p.settle() }() }()
	p.ask(q, texts)
	for limit := time.After(patience); ; {
		select {
		case r, alive := <-p.replies:
			if !alive {
				return answer, fmt.Errorf("the check ended before its time (%w): a template may need more memory than there is", p.kill())
			} else if r.Answer != nil {
				return *r.Answer, nil
			}
			answer.Covers = r.Covers
		case <-ctx.Done():
			p.send(request{})
			return answer, ctx.Err()
		case <-limit:
			return answer, errors.New("gave up after " + patience.String())
		}
	}
}
