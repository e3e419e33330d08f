// Package collector tunes the garbage collector for a program that usually ends within a second. It imports almost
// nothing, so Go initialises it before the Kubernetes and Helm libraries, whose start-up would otherwise trigger
// several collections.
package collector

import (
	"os"
	"runtime"
	"runtime/debug"
)

const (
	// firstCollection is the heap size that triggers the first collection. Most charts never allocate this much.
	firstCollection = 96 << 20
	// growth is the GOGC value after that. Little of the heap stays live, so a high value costs little memory.
	growth = 200
	// ceiling makes the collector work harder before jobs.Guard would give up.
	ceiling = 1500 << 20
)

// postponed turns regular collections on after the first one.
var postponed runtime.Cleanup

func tunedByUser() bool { return os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" }

// ForLongRun turns regular collections on at once, with percent as the GOGC value.
func ForLongRun(percent int) {
	if !tunedByUser() {
		postponed.Stop()
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(ceiling)
	}
}

func init() {
	if tunedByUser() {
		return
	}
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(firstCollection)
	postponed = runtime.AddCleanup(new([64]byte), func(struct{}) {
		debug.SetGCPercent(growth)
		debug.SetMemoryLimit(ceiling)
	}, struct{}{})
}
