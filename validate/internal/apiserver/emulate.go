package apiserver

import (
	"sync"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/util/feature"
)

// Feature gates are global, so requests for different versions take turns.
var (
	gates    sync.RWMutex
	emulated int
)

// emulate holds the feature gates at their defaults of 1.minor until release is called.
func emulate(minor int) (release func()) {
	for {
		gates.RLock()
		if emulated == minor {
			return gates.RUnlock
		}
		gates.RUnlock()

		gates.Lock()
		// This only fails for gates that a program has set itself.
		_ = feature.DefaultMutableFeatureGate.SetEmulationVersion(version.MajorMinor(1, uint(minor)))
		emulated = minor
		gates.Unlock()
	}
}
