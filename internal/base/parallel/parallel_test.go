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
			Map([]int{depth - 1, depth - 1, depth - 1, depth - 1}, nest)
			return 0
		}
		// A caller that stops waiting goes on at once, so for a moment there can be more than one each.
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
