package apiserver

import (
	"maps"
	"slices"
	"testing"

	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/component-base/featuregate"
	"k8s.io/klog/v2"

	"helm-validate/validate/internal/catalog"
)

// TestEveryGateCanBeChanged checks that Kubernetes' own code accepts the settings that NewServer produces for each
// gate, and that a setting does not carry over to the next emulated server.
func TestEveryGateCanBeChanged(t *testing.T) {
	klog.SetLogger(klog.Logger{}) // Kubernetes logs each change
	for _, minor := range []int{catalog.Oldest, 33, catalog.Newest} {
		specs := gateSpecs(minor)
		isLater := func(name string) bool { return specs[name].Version == nil }
		for name, spec := range specs {
			if spec.LockToDefault || slices.ContainsFunc(dependencies()[name], isLater) {
				continue
			}
			changed := NewServer(minor, map[string]bool{name: !spec.Default})
			if changed.gates == "" {
				t.Errorf("1.%d: %s cannot be changed", minor, name)
			}
			for server, want := range map[Server]bool{changed: !spec.Default, {Minor: minor}: spec.Default} {
				release := emulate(server)
				if got := feature.DefaultFeatureGate.Enabled(featuregate.Feature(name)); got != want {
					t.Errorf("%+v: %s is %t", server, name, got)
				}
				release()
			}
		}
	}
}

func TestDefaultGatesAreLeftOut(t *testing.T) {
	gates := map[string]bool{"HostnameOverride": true, "ContainerStopSignals": false, "Unheard": true}
	if got := NewServer(34, gates).Gates(); !maps.Equal(got, map[string]bool{"HostnameOverride": true}) {
		t.Errorf("got %v", got)
	}
}
