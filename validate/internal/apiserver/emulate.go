package apiserver

import (
	"sync"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/util/feature"
)

// Feature gates are global, so requests for different Kubernetes versions cannot run at the same time.
var (
	gates    sync.RWMutex
	emulated int // the minor version that the gates are set for
)

// emulate sets the feature gates to the defaults of Kubernetes 1.minor, and keeps them so until release is called.
func emulate(minor int) (release func()) {
	for {
		gates.RLock()
		if emulated == minor {
			return gates.RUnlock
		}
		gates.RUnlock()

		gates.Lock()
		// This fails only if the program that imports us has set gates itself.
		_ = feature.DefaultMutableFeatureGate.SetEmulationVersion(version.MajorMinor(1, uint(minor)))
		emulated = minor
		gates.Unlock()
	}
}
