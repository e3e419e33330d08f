package validate

import (
	"testing"

	"k8s.io/klog/v2"
)

func TestMain(m *testing.M) {
	klog.SetLogger(klog.Logger{}) // Kubernetes logs each change of a feature gate
	m.Run()
}
