package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"helm-validate/internal/lab"
)

var helms = []lab.Kit{lab.Helm3, lab.Helm4}

// TestWithHelm runs each script in testdata/script/helm with Helm 3 and Helm 4. Each script has
// the plugin installed, and its own namespace on a real kube-apiserver.
func TestWithHelm(t *testing.T) {
	for _, helm := range helms {
		t.Run(helm.Name, func(t *testing.T) {
			programs, tools := helm.Require(t), lab.Kubernetes(lab.ServerVersions[34]).Require(t)
			neighbours := lab.Neighbours.Require(t)
			cluster := lab.RequireCluster(t, lab.ServerVersions[34], lab.DocumentsOnly)
			params := helmParams("testdata/script/helm", helm, func(env *testscript.Env) error {
				addToPath(env, neighbours)
				addToPath(env, tools)
				addToPath(env, programs)
				env.Setenv("KUBECONFIG", cluster.Kubeconfig)
				env.Setenv("HELM_NAMESPACE", strings.TrimPrefix(filepath.Base(env.WorkDir), "script-"))
				return installPlugin(env, filepath.Join(programs, "helm"))
			})
			testscript.Run(t, params)
		})
	}
}

// TestInstall runs the scripts that install the plugin themselves, from $CHECKOUT.
func TestInstall(t *testing.T) {
	checkout, err := os.Getwd()
	must(t, err)
	goVariables := []string{"GOCACHE", "GOMODCACHE", "GOFLAGS", "GOPROXY", "CGO_ENABLED", "GOTOOLCHAIN"}
	goSettings, err := exec.Command("go", append([]string{"env"}, goVariables...)...).Output()
	must(t, err)
	for _, helm := range helms {
		t.Run(helm.Name, func(t *testing.T) {
			programs := helm.Require(t)
			testscript.Run(t, helmParams("testdata/script/install", helm, func(env *testscript.Env) error {
				env.Setenv("PATH", programs+string(os.PathListSeparator)+os.Getenv("PATH"))
				env.Setenv("HELM_FOLDER", programs)
				env.Setenv("CHECKOUT", checkout)
				for i, name := range goVariables {
					env.Setenv(name, strings.Split(string(goSettings), "\n")[i])
				}
				return nil
			}))
		})
	}
}

// helmParams gives scripts the conditions [helm3] and [helm4].
func helmParams(folder string, helm lab.Kit, setup func(*testscript.Env) error) testscript.Params {
	params := scriptParams(folder, setup)
	params.Cmds["faildryruns"] = failDryRuns
	params.Condition = func(name string) (bool, error) { return name == helm.Name, nil }
	return params
}

// installPlugin installs the plugin from a folder with the layout of a release archive.
func installPlugin(env *testscript.Env, helm string) error {
	plugin := filepath.Join(env.WorkDir, ".plugin", "helm-validate")
	script := `mkdir -p "$1/bin" "$1/scripts" "$1/postrenderer" &&
		cp plugin.yaml plugin.complete "$1" && cp scripts/install "$1/scripts" &&
		cp postrenderer/plugin.yaml "$1/postrenderer" && ln -s "$2" "$1/bin" && "$3" plugin install "$1"`
	install := exec.Command("sh", "-c", script, "sh", plugin, program, helm)
	install.Env = env.Vars
	output, err := install.CombinedOutput()
	env.T().Log(string(output))
	return err
}
