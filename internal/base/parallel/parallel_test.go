package parallel

import (
	"runtime"
	"sync/atomic"
	"testing"
)

func TestNestedMapsShareTheProcessors(t *testing.T) {
	const processors = 4
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(processors))
	var running, finished atomic.Int32
	var exceeded atomic.Bool
	var nest func(depth int) int
	nest = func(depth int) int {
		if depth > 0 {
			results := Map([]int{depth - 1, depth - 1, depth - 1, depth - 1}, nest)
			return results[0] + 1
		}
		// A caller continues as soon as its wait ends, so the limit can be exceeded for a moment.
		if running.Add(1) > 2*processors {
			exceeded.Store(true)
		}
		for range 100 {
			runtime.Gosched()
		}
		running.Add(-1)
		finished.Add(1)
		return 0
	}
	if nest(4); exceeded.Load() || finished.Load() != 256 {
		t.Errorf("exceeded the limit: %t; finished %d of 256", exceeded.Load(), finished.Load())
	}
}

func TestStopWaitsForBackgroundWorkAndSkipsLaterWork(t *testing.T) {
	var background Background
	var finished atomic.Int32
	work := func() {
		for range 1000 {
			runtime.Gosched()
		}
		finished.Add(1)
	}
	background.Go(work)
	background.Go(func() { panic("dropped") })
	background.Stop()
	first := finished.Load()
	background.Go(work)
	background.Stop()
	if first != 1 || finished.Load() != 1 {
		t.Errorf("%d calls had finished after Stop, and %d in the end; want 1 and 1", first, finished.Load())
	}
}
