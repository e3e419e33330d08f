package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"helm-validate/internal/lab"
)

// TestOpenTofu runs the manual's Terraform recipe with the real Helm provider.
func TestOpenTofu(t *testing.T) {
	programs, tools := lab.OpenTofu.Require(t), lab.Kubernetes(lab.ServerVersions[34]).Require(t)
	cluster := lab.RequireCluster(t, lab.ServerVersions[34], lab.DocumentsOnly)
	_, recipe, _ := strings.Cut(read(t, "docs/ci.md"), "```hcl\n")
	recipe, _, _ = strings.Cut(recipe, "```")
	testscript.Run(t, scriptParams("testdata/script/opentofu", func(env *testscript.Env) error {
		addToPath(env, tools)
		addToPath(env, programs)
		env.Setenv("PROVIDERS", filepath.Join(programs, "..", "plugins"))
		env.Setenv("TF_VAR_kubeconfig", cluster.Kubeconfig)
		env.Setenv("TMPDIR", os.TempDir()) // the provider's socket needs a short path
		return os.WriteFile(filepath.Join(env.WorkDir, "release.tf"), []byte(recipe), 0o644)
	}))
}
