package lab

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/keyutil"
)

// The cluster has two users: an administrator, and a guest with no permissions.
const (
	adminToken = "admin-token"
	guestToken = "guest-token"
)

// DocumentsOnly is a flag that disables the admission plugins which depend on other objects in the cluster.
const DocumentsOnly = "--disable-admission-plugins=NamespaceLifecycle,Priority,RuntimeClass"

// A Cluster is a kube-apiserver and its etcd on loopback. It has no nodes and no controllers.
type Cluster struct {
	// Kubeconfig is a file with the contexts "admin", the current one, and "guest".
	Kubeconfig string

	address   string
	folder    string
	client    *http.Client
	processes []*exec.Cmd
}

// RequireCluster starts a cluster that lasts as long as the test.
func RequireCluster(t testing.TB, version string, flags ...string) *Cluster {
	t.Helper()
	cluster, err := StartCluster(Kubernetes(version).Require(t), flags...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Stop)
	return cluster
}

// StartCluster starts etcd and kube-apiserver from the folder programs, and waits until the
// server is ready. The flags are passed to kube-apiserver.
func StartCluster(programs string, flags ...string) (*Cluster, error) {
	folder, err := os.MkdirTemp("", "helm-validate-cluster")
	if err != nil {
		return nil, err
	}
	// The server signs its own certificate as it starts.
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	c := &Cluster{
		Kubeconfig: filepath.Join(folder, "kubeconfig"),
		folder:     folder,
		client:     &http.Client{Transport: transport, Timeout: 20 * time.Second},
	}
	if err := c.start(programs, flags); err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) start(programs string, flags []string) error {
	ports, err := freePorts(3)
	if err != nil {
		return err
	}
	etcd, peer := "http://127.0.0.1:"+ports[0], "http://127.0.0.1:"+ports[1]
	c.address = "https://127.0.0.1:" + ports[2]
	if err := c.writeCredentials(); err != nil {
		return err
	}
	for _, arguments := range [][]string{
		{"etcd", "--listen-client-urls", etcd, "--advertise-client-urls", etcd, "--unsafe-no-fsync",
			"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default=" + peer},
		append([]string{"kube-apiserver", "--etcd-servers", etcd, "--cert-dir", "certs", "--secure-port", ports[2],
			"--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1", "--endpoint-reconciler-type", "none",
			"--token-auth-file", "tokens.csv", "--authorization-mode", "RBAC", "--allow-privileged",
			"--service-account-issuer", "https://127.0.0.1", "--service-cluster-ip-range", "10.96.0.0/12,fd00::/108",
			"--service-account-key-file", "signing.key", "--service-account-signing-key-file", "signing.key",
			// This plugin waits for a controller to create the default service account.
			"--disable-admission-plugins", "ServiceAccount"}, flags...),
	} {
		process := exec.Command(filepath.Join(programs, arguments[0]), arguments[1:]...)
		process.Dir = c.folder
		if err := process.Start(); err != nil {
			return err
		}
		c.processes = append(c.processes, process)
	}
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		if status, _, _ := c.Call(http.MethodGet, "/readyz", nil); status == http.StatusOK {
			return nil
		}
	}
	return errors.New("kube-apiserver did not become ready")
}

func (c *Cluster) writeCredentials() error {
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	tokens := adminToken + ",admin,admin,system:masters\n" + guestToken + ",guest,guest\n"
	kubeconfig := fmt.Sprintf(`
clusters: [{name: lab, cluster: {server: %q, insecure-skip-tls-verify: true}}]
users: [{name: admin, user: {token: %s}}, {name: guest, user: {token: %s}}]
contexts: [{name: admin, context: {cluster: lab, user: admin}}, {name: guest, context: {cluster: lab, user: guest}}]
current-context: admin
`, c.address, adminToken, guestToken)
	return errors.Join(
		os.WriteFile(filepath.Join(c.folder, "signing.key"), signingKey, 0o600),
		os.WriteFile(filepath.Join(c.folder, "tokens.csv"), []byte(tokens), 0o600),
		os.WriteFile(c.Kubeconfig, []byte(kubeconfig), 0o600))
}

func freePorts(count int) ([]string, error) {
	var ports []string
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		_, port, _ := net.SplitHostPort(listener.Addr().String())
		ports = append(ports, port)
	}
	return ports, nil
}

// Call sends a request as the administrator. The body is JSON.
func (c *Cluster) Call(method, path string, body []byte) (status int, reply []byte, err error) {
	status, reply, _, err = c.CallForWarnings(method, path, body)
	return status, reply, err
}

// CallForWarnings is like Call, but also returns the server's warnings.
func (c *Cluster) CallForWarnings(method, path string, body []byte) (int, []byte, []string, error) {
	request, err := http.NewRequest(method, c.address+path, bytes.NewReader(body))
	if err != nil {
		return 0, nil, nil, err
	}
	request.Header.Set("Authorization", "Bearer "+adminToken)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.client.Do(request)
	if err != nil {
		return 0, nil, nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	return response.StatusCode, reply, response.Header.Values("Warning"), err
}

// Stop ends the programs and removes their data.
func (c *Cluster) Stop() {
	for _, process := range c.processes {
		_ = process.Process.Kill()
		_ = process.Wait()
	}
	_ = os.RemoveAll(c.folder)
}

// Get decodes the server's answer for a path.
func Get[T any](c *Cluster, path string) (T, error) {
	var answer T
	status, reply, err := c.Call(http.MethodGet, path, nil)
	if err != nil {
		return answer, err
	} else if status != http.StatusOK {
		return answer, fmt.Errorf("GET %s: %d %s", path, status, reply)
	}
	return answer, json.Unmarshal(reply, &answer)
}

// APIPath returns the URL path of a group and version.
func APIPath(apiVersion string) string {
	if strings.Contains(apiVersion, "/") {
		return "/apis/" + apiVersion
	}
	return "/api/" + apiVersion
}

// Discover lists the resources that the server serves, including subresources.
func (c *Cluster) Discover() ([]metav1.APIResourceList, error) {
	groups, err := Get[metav1.APIGroupList](c, "/apis")
	if err != nil {
		return nil, err
	}
	versions := []metav1.GroupVersionForDiscovery{{GroupVersion: "v1"}}
	for _, group := range groups.Groups {
		versions = slices.Concat(versions, group.Versions)
	}
	lists := make([]metav1.APIResourceList, len(versions))
	for i, version := range versions {
		if lists[i], err = Get[metav1.APIResourceList](c, APIPath(version.GroupVersion)); err != nil {
			return nil, err
		}
	}
	return lists, nil
}
