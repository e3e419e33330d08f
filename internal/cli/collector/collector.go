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
	firstCollection = 72 << 20
	// growth, in percent, holds from then on. Little of the heap stays, so this is not much.
	growth = 200
	// ceiling makes the collector work harder before the front end's guard would give up.
	ceiling = 1500 << 20
)

func init() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(firstCollection)
	runtime.AddCleanup(new([64]byte), func(struct{}) {
		debug.SetGCPercent(growth)
		debug.SetMemoryLimit(ceiling)
	}, struct{}{})
}
