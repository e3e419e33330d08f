package cli

import (
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"helm-validate/internal/report"
)

const clearLine = "\r\x1b[K"

// A statusLine tells a terminal what goes on, once a run has taken a second.
type statusLine struct {
	mutex          sync.Mutex
	from           time.Time
	shown, stopped bool
}

func newStatusLine() *statusLine {
	return &statusLine{from: time.Now().Add(time.Second), stopped: !term.IsTerminal(int(os.Stderr.Fd()))}
}

func (s *statusLine) show(status string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.stopped && time.Now().After(s.from) {
		fmt.Fprint(os.Stderr, clearLine+report.Printable(status))
		s.shown = true
	}
}

func (s *statusLine) stop() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.shown {
		fmt.Fprint(os.Stderr, clearLine)
	}
	s.shown, s.stopped = false, true
}
