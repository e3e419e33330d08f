// Package lab provides the real programs that the product is tested against: Helm 3,
// Helm 4, and kube-apiserver on loopback. It installs them from conda-forge.
package lab

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// A Kit is a set of conda-forge packages that are installed together.
type Kit struct {
	Name     string
	Packages []string
}

// The versions of Helm that are tested.
var (
	Helm3 = Kit{"helm3", []string{"kubernetes-helm=3.19.0"}}
	Helm4 = Kit{"helm4", []string{"kubernetes-helm=4.2.0"}}
)

// Neighbours is the kit of helmfile and Kustomize, which the manual has recipes for.
var Neighbours = Kit{"neighbours", []string{"helmfile=1.5.2", "kustomize=5.8.1"}}

// OpenTofu is the kit of OpenTofu and its Helm provider. The provider is installed in "plugins", next to "bin".
var OpenTofu = Kit{"opentofu", []string{"opentofu=1.11.5", "terraform-provider-helm=3.1.2"}}

// Flux is the Flux CLI, whose builds the tests compare with ours.
var Flux = Kit{"flux", []string{"flux=2.8.8"}}

// Neovim is the editor that the language server is tested in.
var Neovim = Kit{"neovim", []string{"nvim=0.12.2"}}

// ServerVersions maps each minor version of Kubernetes to the kube-apiserver version that conda-forge has.
var ServerVersions = map[int]string{29: "1.29.4", 30: "1.30.3", 31: "1.31.4", 32: "1.32.3", 33: "1.33.4", 34: "1.34.3"}

// Kubernetes returns the kit of kube-apiserver, kubectl and etcd.
func Kubernetes(version string) Kit {
	return Kit{"k8s-" + version, []string{"kubernetes-server=" + version, "kubernetes-client=" + version, "etcd"}}
}

// Install returns the folder of the kit's programs, and installs them on first use.
func (k Kit) Install() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	root := cmp.Or(os.Getenv("HELM_VALIDATE_LAB"), filepath.Join(cache, "helm-validate-lab"))
	if err := os.MkdirAll(root, 0o755); err != nil {
		return "", err
	}
	// The tests of several packages run at once.
	unlock, err := lockedfile.MutexAt(filepath.Join(root, "lock")).Lock()
	if err != nil {
		return "", err
	}
	defer unlock()

	prefix := filepath.Join(root, k.Name)
	programs := filepath.Join(prefix, "bin")
	if _, err := os.Stat(programs); err == nil {
		return programs, nil
	}
	create := []string{"create", "--quiet", "--yes", "--prefix", prefix, "--channel", "conda-forge"}
	create = append(create, k.Packages...)
	if output, err := exec.Command("micromamba", create...).CombinedOutput(); err != nil {
		_ = os.RemoveAll(prefix)
		return "", fmt.Errorf("cannot install %v with micromamba: %w\n%s", k.Packages, err, output)
	}
	return programs, nil
}

// Require is like Install, for a test. If the programs cannot be installed, it skips the test, or fails it in CI.
func (k Kit) Require(t testing.TB) string {
	t.Helper()
	if testing.Short() {
		t.Skipf("needs %s, which -short leaves out", k.Name)
	}
	programs, err := k.Install()
	if err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	return programs
}
