package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"helm-validate/internal/lsp/analysis"
)

const (
	// stopTimeout is how long cancelled work may continue before the process is killed. Most work stops after the
	// current render, which saves starting a new process.
	stopTimeout = 300 * time.Millisecond
	// answerTimeout is how long to wait for an answer. It catches a hang outside a render, which --timeout does not.
	answerTimeout = 5 * time.Minute
)

// A Supervisor keeps one worker, and replaces it when it dies or does not stop.
type Supervisor struct {
	command func() *exec.Cmd
	// idle holds the worker between questions, or nil if no worker is running.
	idle chan *process
}

// NewSupervisor returns a supervisor that starts its worker on first use. The command must run [Serve] on its
// stdin and stdout.
func NewSupervisor(command func() *exec.Cmd) *Supervisor {
	s := &Supervisor{command, make(chan *process, 1)}
	s.idle <- nil
	return s
}

// Close ends the worker. The caller must first cancel the contexts of all questions.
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
	defer func() { go func() { s.idle <- p.awaitIdle() }() }()
	p.ask(q, texts)
	for limit := time.After(answerTimeout); ; {
		select {
		case r, alive := <-p.replies:
			if !alive {
				const format = "the check crashed (%w): a template may have run out of memory"
				return answer, fmt.Errorf(format, p.kill())
			} else if r.Answer != nil {
				return *r.Answer, nil
			}
			answer.Covers = r.Covers
		case <-ctx.Done():
			p.send(request{})
			return answer, ctx.Err()
		case <-limit:
			return answer, errors.New("gave up after " + answerTimeout.String())
		}
	}
}

// A process is a running worker.
type process struct {
	requests *json.Encoder
	// replies is closed when the process has ended.
	replies chan reply
	// kill ends the process if it is still running, and returns its exit status.
	kill func() error
	// texts are the documents that were last sent to the process.
	texts map[string]string
}

func start(command *exec.Cmd) (*process, error) {
	in, errIn := command.StdinPipe()
	out, errOut := command.StdoutPipe()
	if err := cmp.Or(errIn, errOut); err != nil {
		return nil, err
	} else if err := command.Start(); err != nil {
		return nil, err
	}
	// The channel has room for all replies to one question, so the reading goroutine never blocks.
	p := &process{requests: json.NewEncoder(in), replies: make(chan reply, 3)}
	p.kill = sync.OnceValue(func() error {
		_ = command.Process.Kill() // it may have ended already
		return cmp.Or(command.Wait(), errors.New("exit status 0"))
	})
	go func() {
		defer close(p.replies)
		for decoder := json.NewDecoder(out); ; {
			var r reply
			if decoder.Decode(&r) != nil {
				_ = p.kill() // a later call returns the same status
				return
			}
			p.replies <- r
		}
	}()
	return p, nil
}

// send ignores a failed write. If the process is gone, the replies channel closes.
func (p *process) send(r request) { _ = p.requests.Encode(r) }

func (p *process) ask(q analysis.Question, texts map[string]string) {
	r := request{Question: &q, Changed: map[string]string{}}
	for path, text := range texts {
		if sent, has := p.texts[path]; !has || sent != text {
			r.Changed[path] = text
		}
	}
	r.Closed = sets.List(sets.KeySet(p.texts).Difference(sets.KeySet(texts)))
	p.texts = texts
	p.send(r)
}

// ended reports whether an idle process has exited. An idle process sends no replies.
func (p *process) ended() bool {
	select {
	case <-p.replies:
		return true
	default:
		return false
	}
}

// awaitIdle waits for the process to become idle, and returns it. If that takes too long, it kills the process and
// returns nil.
func (p *process) awaitIdle() *process {
	for limit := time.After(stopTimeout); ; {
		select {
		case r, alive := <-p.replies:
			if r.Idle {
				return p
			} else if alive {
				continue
			}
		case <-limit:
		}
		_ = p.kill() // nobody waits for its answer
		return nil
	}
}
