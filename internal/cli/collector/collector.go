// Package collector tunes the garbage collector for a program that usually ends within a second. It imports almost
// nothing, so Go initialises it before the Kubernetes and Helm libraries, whose start-up would otherwise trigger
// several collections.
package collector

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

const (
	// firstCollection is the heap size that triggers the first collection. Most charts never allocate this much.
	firstCollection = 96 << 20
	// hugeHeap is how much of the heap gets huge pages. It is enough for most charts.
	hugeHeap = 64 << 20
	// After the first collection, GOGC is set as high as possible while the heap stays below comfortable bytes, but
	// never below leastGrowth. Its upper limit starts at mostGrowth, and rises by growthStep with each collection:
	// the longer a run takes, the more time it can save with memory.
	mostGrowth  = 200
	growthStep  = 50
	leastGrowth = 50
	comfortable = 520 << 20
	// overhead is the memory that the runtime needs besides the heap.
	overhead = 60 << 20
	// ceiling is the highest soft memory limit. The collector then works harder, before jobs.Guard stops the run.
	ceiling = 1500 << 20
)

// isFixed is set once [ForLongRun] has chosen the GOGC value.
var isFixed atomic.Bool

func tunedByUser() bool { return os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" }

// ForLongRun turns regular collections on at once, with percent as the GOGC value.
func ForLongRun(percent int) {
	if !tunedByUser() {
		isFixed.Store(true)
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(ceiling)
	}
}

func init() {
	if tunedByUser() {
		return
	}
	debug.SetGCPercent(-1)
	useHugePages(hugeHeap)
	debug.SetMemoryLimit(firstCollection)
	tuneAfterCollection(mostGrowth)
}

// tuneAfterCollection sets GOGC after each collection, from the size of the heap that is still in use.
func tuneAfterCollection(limit int64) {
	runtime.AddCleanup(new([64]byte), func(struct{}) {
		if isFixed.Load() {
			return
		}
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		inUse := int64(live[0].Value.Uint64())
		room := 100*comfortable/(inUse+1) - 100
		debug.SetGCPercent(int(min(max(room, leastGrowth), limit)))
		// This function may run long after a collection. The limit bounds the heap while GOGC is out of date.
		debug.SetMemoryLimit(min(max(comfortable, inUse*(100+leastGrowth)/100)+overhead, ceiling))
		tuneAfterCollection(limit + growthStep)
	}, struct{}{})
}
