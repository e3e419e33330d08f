// Package parallel spreads work over the processors.
package parallel

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"

	"helm-validate/internal/base/panics"
)

// mapHelpers counts the goroutines that all calls of Map have started, minus the callers that are only waiting for
// them. Calls nest several levels deep, so without a shared limit the goroutines would multiply.
var mapHelpers atomic.Int64

// Map calls work for each input, and returns the results in the order of the inputs. It works on the calling
// goroutine, and on more goroutines while a processor is free. A panic in work is raised again in the caller.
func Map[In, Out any](inputs []In, work func(In) Out) []Out {
	return spread(&mapHelpers, runtime.GOMAXPROCS(0), inputs, work)
}

// MapN is like Map, but runs up to atOnce calls regardless of the processors. It is for work that mostly waits.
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

// Try is like Map for work that can fail. It returns all results, and the error of the first input that failed.
func Try[In, Out any](inputs []In, work func(In) (Out, error)) ([]Out, error) {
	results := make([]Out, len(inputs))
	indexes := make([]int, len(inputs))
	for i := range indexes {
		indexes[i] = i
	}
	errs := Map(indexes, func(i int) (err error) {
		results[i], err = work(inputs[i])
		return err
	})
	return results, cmp.Or(errs...)
}

// Do runs the functions concurrently even if no processor is free, because one of them may wait for a server.
func Do(jobs ...func()) {
	MapN(len(jobs), jobs, func(job func()) struct{} {
		job()
		return struct{}{}
	})
}

// A Background runs work on other goroutines, to compute results before they are needed. The zero value is ready for
// use.
type Background struct {
	mutex   sync.Mutex
	stopped bool
	running sync.WaitGroup
}

// Go starts work, unless Stop has been called. The work must only fill a cache such as a
// [sync.OnceValue], so that it can be skipped. Go ignores a panic in work, because the cache panics
// again for the caller that needs the result.
func (b *Background) Go(work func()) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if !b.stopped {
		b.running.Go(func() { _ = panics.Catch(work) })
	}
}

// Stop waits for the work that has started, and makes later calls of Go do nothing.
func (b *Background) Stop() {
	b.mutex.Lock()
	b.stopped = true
	b.mutex.Unlock()
	b.running.Wait()
}
