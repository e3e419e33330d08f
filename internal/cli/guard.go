package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"

	"helm-validate/internal/engine"
)

const (
	// mostMemory is several times what the largest charts and streams take.
	mostMemory = 2 << 30
	// mostStack leaves time to say what happened before the runtime's own limit, which ends
	// the process with a dump.
	mostStack = 256 << 20
)

// guard returns a context that ends, with the reason as its cause, when the user interrupts
// or the process grows without end.
func guard() (ctx context.Context, stop func()) {
	debug.SetMaxStack(math.MaxInt32)
	ctx, cancel := context.WithCancelCause(context.Background())
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	go func() {
		defer signal.Stop(interrupts) // so that a second interrupt ends whatever does not heed the first
		for ticks := time.Tick(25 * time.Millisecond); ctx.Err() == nil; {
			select {
			case <-interrupts:
				cancel(engine.ErrInterrupted)
			case <-ticks:
				if err := checkMemory(); err != nil {
					cancel(err)
				}
			}
		}
	}()
	return ctx, func() {
		signal.Stop(interrupts)
		cancel(nil)
	}
}

func checkMemory() error {
	samples := []metrics.Sample{
		{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"},
	}
	metrics.Read(samples)
	if samples[2].Value.Uint64() > mostStack {
		return errors.New("gave up on endless recursion: a template may call itself, or print a dict that contains itself")
	} else if samples[0].Value.Uint64()-samples[1].Value.Uint64() > mostMemory {
		return fmt.Errorf("gave up at %d GiB of memory: a template may loop or call itself without end", mostMemory>>30)
	}
	return nil
}
