package jobs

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
	// maxMemory is several times the memory that the largest charts and manifests need.
	maxMemory = 2 << 30
	// maxStack is low enough to report the recursion before the runtime's own limit crashes the process.
	maxStack = 256 << 20
)

// Guard returns a context that is cancelled when the user interrupts, or when the process uses
// too much memory or stack. The context's cause says which.
func Guard() (ctx context.Context, stop func()) {
	debug.SetMaxStack(math.MaxInt32)
	ctx, cancel := context.WithCancelCause(context.Background())
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	go func() {
		defer signal.Stop(interrupts) // a second interrupt then kills the process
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
		{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
		{Name: "/memory/classes/heap/stacks:bytes"},
	}
	metrics.Read(samples)
	if samples[2].Value.Uint64() > maxStack {
		return errors.New("gave up on endless recursion: " +
			"a template may call itself, or print a dict that contains itself")
	}
	if samples[0].Value.Uint64()-samples[1].Value.Uint64() > maxMemory {
		return fmt.Errorf("gave up at %d GiB of memory: a template may loop or call itself without end", maxMemory>>30)
	}
	return nil
}
