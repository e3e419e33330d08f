package cli

import (
	"fmt"
	"sync"
	"time"

	"golang.org/x/term"

	"helm-validate/internal/base/stderr"
	"helm-validate/internal/report"
)

const clearLine = "\r\x1b[K"

// A statusLine shows progress on a terminal, once the work has taken a second.
type statusLine struct {
	mutex      sync.Mutex
	quietUntil time.Time
	shown      bool
}

func newStatusLine() *statusLine { return &statusLine{quietUntil: time.Now().Add(time.Second)} }

func (s *statusLine) show(status string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if time.Now().After(s.quietUntil) && term.IsTerminal(int(stderr.File.Fd())) {
		fmt.Fprint(stderr.File, clearLine+report.Printable(status))
		s.shown = true
	}
}

// clear erases the line. The line is shown again if further work takes another second.
func (s *statusLine) clear() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.shown {
		fmt.Fprint(stderr.File, clearLine)
	}
	s.shown = false
	s.quietUntil = time.Now().Add(time.Second)
}
