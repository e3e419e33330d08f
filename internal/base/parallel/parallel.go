// Package parallel spreads work over the processors.
package parallel

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"

	"helm-validate/internal/base/panics"
)

// Map returns the result for each input, in the order of the inputs. A panic in the work
// is raised again in the caller, who can then recover from it.
func Map[In, Out any](inputs []In, work func(In) Out) []Out {
	return MapN(runtime.GOMAXPROCS(0), inputs, work)
}

// MapN is Map with so many inputs at a time, for work that mostly waits.
func MapN[In, Out any](atOnce int, inputs []In, work func(In) Out) []Out {
	results := make([]Out, len(inputs))
	var taken atomic.Int64
	var failure atomic.Pointer[panics.Error]
	drain := func() {
		failure.CompareAndSwap(nil, panics.Catch(func() {
			for i := taken.Add(1) - 1; i < int64(len(inputs)); i = taken.Add(1) - 1 {
				results[i] = work(inputs[i])
			}
		}))
	}
	var helpers sync.WaitGroup
	for range min(atOnce, len(inputs)) - 1 {
		helpers.Go(drain)
	}
	drain()
	helpers.Wait()
	if cause := failure.Load(); cause != nil {
		panic(cause)
	}
	return results
}

// Try is Map for work that can fail. Beside all results, it returns the error of the first input that has one.
func Try[In, Out any](inputs []In, work func(In) (Out, error)) ([]Out, error) {
	type outcome struct {
		result Out
		err    error
	}
	var first error
	results := make([]Out, len(inputs))
	for i, o := range Map(inputs, func(input In) (o outcome) {
		o.result, o.err = work(input)
		return o
	}) {
		results[i], first = o.result, cmp.Or(first, o.err)
	}
	return results, first
}

// Do runs the jobs side by side.
func Do(jobs ...func()) {
	Map(jobs, func(job func()) struct{} {
		job()
		return struct{}{}
	})
}

// Ahead starts work that is done only once, and whose result somebody may ask for later. A panic
// is dropped here, since [sync.OnceValue] raises it again for whoever asks.
func Ahead(work func()) {
	go func() { _ = panics.Catch(work) }()
}
