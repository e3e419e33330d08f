// Package collector tunes the garbage collector for a program that mostly ends within a
// second. It imports next to nothing, so it is initialised before the libraries of
// Kubernetes and Helm, whose start-up would otherwise be collected several times.
package collector

import (
	"os"
	"runtime"
	"runtime/debug"
)

const (
	// firstCollection is more than most charts ever allocate.
	firstCollection = 96 << 20
	// growth, in percent, holds from then on. Little of the heap stays, so this is not much.
	growth = 200
	// ceiling makes the collector work harder before the front end's guard would give up.
	ceiling = 1500 << 20
)

// postponed ends the time without collections.
var postponed runtime.Cleanup

func tunedByUser() bool { return os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" }

// ForLongRun collects from now on, whenever the heap has grown by so many percent.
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
