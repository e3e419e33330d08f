// Package parallel spreads work over the processors.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Map returns the result for each input, in the order of the inputs.
func Map[In, Out any](inputs []In, work func(In) Out) []Out {
	results := make([]Out, len(inputs))
	var taken atomic.Int64
	drain := func() {
		for i := taken.Add(1) - 1; i < int64(len(inputs)); i = taken.Add(1) - 1 {
			results[i] = work(inputs[i])
		}
	}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(inputs)) - 1 {
		helpers.Go(drain)
	}
	drain()
	helpers.Wait()
	return results
}
