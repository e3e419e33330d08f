package lab

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"
)

// ArgoCD is the kit of Argo CD and the programs that it needs. The argocd binary also contains the controllers.
var ArgoCD = Kit{"argocd", []string{
	"argocd-cli=" + ArgoCDVersion, "redis-server", "kustomize=5.8.1", "kubernetes-helm=3.19.0",
}}

// ArgoCDVersion is the release of Argo CD that is tested.
const ArgoCDVersion = "3.4.3"

// ArgoCDPath is the path of the API for Argo CD's objects in its namespace.
const ArgoCDPath = "/apis/argoproj.io/v1alpha1/namespaces/argocd/"

// argoCRD is the format string of a CRD that accepts any fields. Its arguments are the kind, its plural and its
// subresources.
const argoCRD = `
metadata: {name: %[2]s.argoproj.io}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]s}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: %[3]s
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`

// alwaysHealthy keeps a sync from waiting for a Deployment, which never gets pods here.
const alwaysHealthy = `{resource.customizations.health.apps_Deployment: 'return {status = "Healthy"}'}`

const argoProject = `
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default}
spec:
  sourceRepos: ["file://*", "file:///**"]
  destinations: [{server: "*", namespace: "*"}]
  clusterResourceWhitelist: [{group: "*", kind: "*"}]
`

// RequireArgoCD starts a cluster with Argo CD's repo server, application controller and ApplicationSet controller,
// which last as long as the test. The project "default" only allows repositories on this machine.
func RequireArgoCD(t testing.TB) *Cluster {
	t.Helper()
	programs := ArgoCD.Require(t)
	c := RequireCluster(t, ServerVersions[34], DocumentsOnly)
	const crds = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
	const labels = "labels: {app.kubernetes.io/part-of: argocd}"
	for _, object := range [][2]string{
		{crds, fmt.Sprintf(argoCRD, "Application", "applications", "{}")},
		{crds, fmt.Sprintf(argoCRD, "ApplicationSet", "applicationsets", "{status: {}}")},
		{crds, fmt.Sprintf(argoCRD, "AppProject", "appprojects", "{}")},
		{"/api/v1/namespaces", "metadata: {name: argocd}"},
		{"/api/v1/namespaces/argocd/configmaps",
			"{metadata: {name: argocd-cm, " + labels + "}, data: " + alwaysHealthy + "}"},
		{"/api/v1/namespaces/argocd/secrets",
			"{metadata: {name: argocd-secret, " + labels + "}, stringData: {server.secretkey: test}}"},
		{ArgoCDPath + "appprojects", argoProject},
	} {
		if err := c.create(object[0], object[1]); err != nil {
			t.Fatal(err)
		}
	}
	if err := c.startArgoCD(programs); err != nil {
		t.Fatal(err)
	}
	return c
}

// create creates an object from YAML. It retries while the kind is not found, as happens just after its CRD is created.
func (c *Cluster) create(path, object string) error {
	body, err := yaml.YAMLToJSON([]byte(object))
	if err != nil {
		return err
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		status, reply, err := c.Call(http.MethodPost, path, body)
		if err != nil || status == http.StatusCreated {
			return err
		} else if status != http.StatusNotFound || time.Now().After(deadline) {
			return fmt.Errorf("cannot create an object in %s: %s", path, reply)
		}
	}
}

func (c *Cluster) startArgoCD(programs string) error {
	ports, err := freePorts(3)
	if err != nil {
		return err
	}
	// Argo CD takes its own namespace from the current context.
	kubeconfig, err := os.ReadFile(c.Kubeconfig)
	if err != nil {
		return err
	}
	ownConfig := filepath.Join(c.folder, "argocd.kubeconfig")
	inNamespace := strings.Replace(string(kubeconfig), "user: admin}", "user: admin, namespace: argocd}", 1)
	if err := os.WriteFile(ownConfig, []byte(inNamespace), 0o600); err != nil {
		return err
	}
	environment := []string{
		"PATH=" + programs + string(os.PathListSeparator) + os.Getenv("PATH"), "KUBECONFIG=" + ownConfig,
		"ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false", "ARGOCD_SYNC_WAVE_DELAY=0",
	}
	for _, name := range []string{
		"HOME", "TMPDIR", "ARGOCD_PLUGINSOCKFILEPATH", "ARGOCD_TLS_DATA_PATH", "ARGOCD_SSH_DATA_PATH",
	} {
		environment = append(environment, name+"="+c.folder)
	}
	const loopback, anyPort = "127.0.0.1", "127.0.0.1:0"
	redis, repoServer, unused := loopback+":"+ports[0], loopback+":"+ports[1], loopback+":"+ports[2]
	for _, arguments := range [][]string{
		{"redis-server", "--bind", loopback, "--port", ports[0], "--save", ""},
		{"argocd-repo-server", "--address", loopback, "--port", ports[1], "--metrics-address", loopback,
			"--metrics-port", "0", "--redis", redis, "--disable-tls", "--parallelismlimit", "4"},
		// This controller has no flag for the address of its metrics, and serves them on all interfaces.
		{"argocd-application-controller", "--repo-server", repoServer, "--repo-server-plaintext", "--redis", redis,
			"--commit-server", unused, "--metrics-port", "0", "--repo-error-grace-period-seconds", "0",
			"--repo-server-timeout-seconds", "600", "--status-processors", "4", "--operation-processors", "4",
			"--app-resync", "0", "--app-resync-jitter", "0"},
		{"argocd-applicationset-controller", "--argocd-repo-server", repoServer, "--repo-server-plaintext",
			"--repo-server-timeout-seconds", "600", "--metrics-addr", anyPort, "--probe-addr", anyPort,
			"--webhook-addr", anyPort},
	} {
		name, program := arguments[0], arguments[0]
		if strings.HasPrefix(name, "argocd-") {
			program = "argocd"
		}
		process := exec.Command(filepath.Join(programs, program), arguments[1:]...)
		process.Dir = c.folder
		process.Env = append(slices.Clip(environment), "ARGOCD_BINARY_NAME="+name)
		if err := process.Start(); err != nil {
			return err
		}
		c.processes = append(c.processes, process)
		// The controllers would record a failure for each source if the repo server were not ready.
		if name == "argocd-repo-server" {
			if err := awaitListener(repoServer); err != nil {
				return err
			}
		}
	}
	return nil
}

func awaitListener(address string) error {
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		connection, err := net.Dial("tcp", address)
		if err == nil {
			return connection.Close()
		} else if time.Now().After(deadline) {
			return err
		}
	}
}
