package cli

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"syscall"
	"time"

	"golang.org/x/term"

	"helm-validate/internal/cli/report"
)

// mostMemory is several times what the largest charts and streams take.
const mostMemory = 2 << 30

// A watchdog ends a run that takes too long or too much, or is interrupted, before anything
// reaches stdout. A render cannot be cancelled, so it ends the process.
type watchdog struct {
	mutex    sync.Mutex
	timeout  time.Duration
	deadline time.Time
	stopped  bool
	status   string // what the terminal shows, once the run has taken a while
	shown    bool
}

func (i invocation) watch(timeout time.Duration) *watchdog {
	debug.SetMaxStack(math.MaxInt32) // so that we meet endless recursion before the runtime does
	w := &watchdog{timeout: timeout}
	w.reset()
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	go func() {
		started, ticks := time.Now(), time.Tick(25*time.Millisecond)
		var err error
		for err == nil {
			select {
			case <-interrupts:
				err = errors.New("interrupted")
			case <-ticks:
				err = w.patrol(time.Since(started) > time.Second)
			}
		}
		w.stop()
		i.complain(err)
		os.Exit(exitCouldNot)
	}()
	return w
}

func (w *watchdog) patrol(slow bool) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(memory)
	const cause = "a template may loop or call itself without end"
	switch {
	case w.stopped:
	case memory[0].Value.Uint64()-memory[1].Value.Uint64() > mostMemory:
		return fmt.Errorf("gave up at %d GiB of memory: %s", mostMemory>>30, cause)
	case w.timeout > 0 && time.Now().After(w.deadline):
		return fmt.Errorf("gave up after %s: %s; --timeout allows more", w.timeout, cause)
	case slow && w.status != "" && term.IsTerminal(int(os.Stderr.Fd())):
		fmt.Fprint(os.Stderr, clearLine+report.Printable(w.status))
		w.status, w.shown = "", true
	}
	return nil
}

const clearLine = "\r\x1b[K"

// progress says that work goes on, which also starts the clock anew.
func (w *watchdog) progress(format string, arguments ...any) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.status, w.deadline = fmt.Sprintf(format, arguments...), time.Now().Add(w.timeout)
}

func (w *watchdog) reset() { w.progress("") }

// stop leaves only interrupts to be watched for.
func (w *watchdog) stop() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.shown {
		fmt.Fprint(os.Stderr, clearLine)
	}
	w.stopped, w.shown = true, false
}
