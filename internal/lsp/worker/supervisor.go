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
	// grace is how long cancelled work may continue before the process is killed. Most work stops after the
	// current render, which saves starting a new process.
	grace = 300 * time.Millisecond
	// patience limits a question that hangs outside a render, where --timeout does not apply.
	patience = 5 * time.Minute
)

// A Supervisor keeps one worker, and replaces it when it dies or does not stop.
type Supervisor struct {
	command func() *exec.Cmd
	// idle holds the worker between questions, or nil if there is none yet.
	idle chan *process
}

// NewSupervisor returns a supervisor that starts its worker on first use. The command must run [Serve] on its
// stdin and stdout.
func NewSupervisor(command func() *exec.Cmd) *Supervisor {
	s := &Supervisor{command, make(chan *process, 1)}
	s.idle <- nil
	return s
}

// Close ends the worker. The contexts of all questions must have ended.
func (s *Supervisor) Close() {
	if p := <-s.idle; p != nil {
		_ = p.kill() // the exit status does not matter
	}
}

// Ask waits until the worker is free, and sends it a question. After an error, the answer holds what the worker
// reported before it failed.
func (s *Supervisor) Ask(ctx context.Context, q analysis.Question, texts map[string]string) (analysis.Answer, error) {
	var answer analysis.Answer
	var err error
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
				const format = "the check crashed (%w): a template may need more memory than there is"
				return answer, fmt.Errorf(format, p.kill())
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
