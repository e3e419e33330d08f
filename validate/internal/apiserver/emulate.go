package apiserver

import (
	"sync"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/component-base/featuregate"
)

// Feature gates are global, so requests for different servers cannot run at the same time.
var (
	globalGates sync.RWMutex
	emulated    Server // the server that the gates are set for
)

// emulate sets the global feature gates to those of a server, and prevents changes to them until the
// returned function is called.
func emulate(server Server) (release func()) {
	for {
		globalGates.RLock()
		if emulated == server {
			return globalGates.RUnlock
		}
		globalGates.RUnlock()

		globalGates.Lock()
		// These calls fail only if the program that imports this package has set gates itself.
		gates := feature.DefaultMutableFeatureGate
		for name := range emulated.Gates() {
			_ = gates.ResetFeatureValueToDefault(featuregate.Feature(name))
		}
		_ = gates.SetEmulationVersion(version.MajorMinor(1, uint(server.Minor)))
		if server.gates != "" {
			_ = gates.Set(server.gates)
		}
		emulated = server
		globalGates.Unlock()
	}
}
