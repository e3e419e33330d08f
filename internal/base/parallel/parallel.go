// Package parallel spreads work over the processors.
package parallel

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"

	"helm-validate/internal/base/panics"
)

// mapHelpers counts the goroutines that all calls of Map have started, less the callers that only
// wait for them. Calls nest several deep, and without a shared limit their goroutines would multiply.
var mapHelpers atomic.Int64

// Map returns the result for each input, in the order of the inputs. The caller works too, and gets
// help while a processor is free. A panic in the work is raised again in the caller.
func Map[In, Out any](inputs []In, work func(In) Out) []Out {
	return spread(&mapHelpers, runtime.GOMAXPROCS(0), inputs, work)
}

// MapN is Map with a limit of its own, for work that mostly waits.
func MapN[In, Out any](atOnce int, inputs []In, work func(In) Out) []Out {
	return spread(new(atomic.Int64), atOnce, inputs, work)
}

func spread[In, Out any](helping *atomic.Int64, limit int, inputs []In, work func(In) Out) []Out {
	results, count := make([]Out, len(inputs)), int64(len(inputs))
	var taken atomic.Int64
	var failure atomic.Pointer[panics.Error]
	var helpers sync.WaitGroup
	var drain func()
	recruit := func() {
		if now := helping.Load(); now < int64(limit-1) && helping.CompareAndSwap(now, now+1) {
			helpers.Go(func() {
				defer helping.Add(-1)
				drain()
			})
		}
	}
	drain = func() {
		failure.CompareAndSwap(nil, panics.Catch(func() {
			for i := taken.Add(1) - 1; i < count; i = taken.Add(1) - 1 {
				if taken.Load() < count {
					recruit()
				}
				results[i] = work(inputs[i])
			}
		}))
	}
	drain()
	helping.Add(-1) // this processor is free while the caller waits
	helpers.Wait()
	helping.Add(1)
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

// Do runs the jobs side by side, whether or not a processor is free, since one may wait for a server.
func Do(jobs ...func()) {
	MapN(len(jobs), jobs, func(job func()) struct{} {
		job()
		return struct{}{}
	})
}

// Ahead starts work that is done only once, and whose result somebody may ask for later. A panic
// is dropped here, since [sync.OnceValue] raises it again for whoever asks.
func Ahead(work func()) {
	go func() { _ = panics.Catch(work) }()
}
