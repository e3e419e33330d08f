package worker

import (
	"cmp"
	"encoding/json"
	"errors"
	"os/exec"
	"sync"
	"time"

	"helm-validate/internal/lsp/analysis"
)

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
	for path := range p.texts {
		if _, open := texts[path]; !open {
			r.Closed = append(r.Closed, path)
		}
	}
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

// settle waits for the process to become idle, and returns it. If that takes too long, it kills the process and
// returns nil.
func (p *process) settle() *process {
	for limit := time.After(grace); ; {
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
