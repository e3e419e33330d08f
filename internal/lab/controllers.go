package lab

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// schedulerConfig makes the scheduler try a pending pod again within a second.
const schedulerConfig = `
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {kubeconfig: kubeconfig, qps: 500, burst: 500}
leaderElection: {leaderElect: false}
podInitialBackoffSeconds: 1
podMaxBackoffSeconds: 1
`

// RequireControllers is like RequireCluster, but also runs the scheduler, and the controllers of workloads, quotas
// and volumes. There are no kubelets, so the test must create the nodes and mark pods as ready.
func RequireControllers(t testing.TB, version string) *Cluster {
	t.Helper()
	c := RequireCluster(t, version)
	if err := os.WriteFile(filepath.Join(c.folder, "scheduler.yaml"), []byte(schedulerConfig), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, arguments := range [][]string{
		{"kube-scheduler", "--config", "scheduler.yaml"},
		{"kube-controller-manager", "--kubeconfig", "kubeconfig", "--leader-elect=false",
			"--kube-api-qps", "500", "--kube-api-burst", "500", "--flex-volume-plugin-dir", "volume-plugins",
			"--pvclaimbinder-sync-period", "2s",
			"--controllers", "deployment,replicaset,statefulset,daemonset,resourcequota,persistentvolume-binder"},
	} {
		path := filepath.Join(Kubernetes(version).Require(t), arguments[0])
		process := exec.Command(path, append(arguments[1:], "--secure-port", "0")...)
		process.Dir = c.folder
		if err := process.Start(); err != nil {
			t.Fatal(err)
		}
		c.processes = append(c.processes, process)
	}
	return c
}
