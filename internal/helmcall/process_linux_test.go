package helmcall

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// With 2>file, the caller writes at its own position, which overwrites the start of what we appended.
func TestReportSurvivesTheCallersOwnError(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	caller := exec.Command("sh", "-c", `exec 2>"$0"; echo ready; read go; echo "Error: the post-renderer failed" >&2`,
		log)
	proceed, _ := caller.StdinPipe()
	ready, _ := caller.StdoutPipe()
	if err := caller.Start(); err != nil {
		t.Fatal(err)
	}
	_, _ = ready.Read(make([]byte, 1))
	_, err := reopenStderr(caller.Process.Pid, true).WriteString("the report\n")
	if err := errors.Join(err, proceed.Close(), caller.Wait()); err != nil {
		t.Fatal(err)
	}
	if content, _ := os.ReadFile(log); !strings.HasPrefix(string(content), "Error: the post") ||
		!strings.HasSuffix(string(content), "\nthe report\n") {
		t.Errorf("got %q", content)
	}
}
