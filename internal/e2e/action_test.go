package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// TestActionWritesSummary runs the last step of the GitHub Action as a runner would, with the program already built.
func TestActionWritesSummary(t *testing.T) {
	var action struct {
		Runs struct{ Steps []struct{ Run string } }
	}
	must(t, yaml.Unmarshal([]byte(read(t, "action.yml")), &action))
	script := action.Runs.Steps[len(action.Runs.Steps)-1].Run
	const upgrade = "--name shop --upgrade-from testdata/plan/old --plan"
	for _, c := range []struct {
		args    string
		status  int
		summary string
	}{
		{upgrade, 0, "**plan: 2 to update, 1 to delete, 1 workload to restart**"},
		{upgrade + " --exit-code", 3, "    testdata/plan/new/values.yaml:2  image.tag: 1.8.0 -> 1.9.0\n"},
		{"--reject Deployment", 1, "[rejected-kind]"},
		{"--no-such-flag", 2, ""},
	} {
		temporary := t.TempDir()
		summary := filepath.Join(temporary, "summary")
		must(t, os.WriteFile(summary, []byte("an earlier step\n"), 0o600))
		must(t, os.Symlink(filepath.Dir(program), filepath.Join(temporary, "helm-validate")))
		step := exec.Command("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script)
		step.Env = environment("PATH="+os.Getenv("PATH"), "HOME="+temporary, "RUNNER_TEMP="+temporary,
			"GITHUB_STEP_SUMMARY="+summary, "PATHS=testdata/plan/new\n", "ARGS="+c.args)
		output, _ := step.CombinedOutput()
		added, isAppended := strings.CutPrefix(read(t, summary), "an earlier step\n")
		if step.ProcessState.ExitCode() != c.status || !isAppended || !strings.Contains(added, c.summary) {
			t.Errorf("%s: %v\n%s\nThe summary is:\n%s", c.args, step.ProcessState, output, added)
		}
	}
}
