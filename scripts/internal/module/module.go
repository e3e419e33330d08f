// Package module downloads the Go modules that the generators read.
package module

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
)

// toolchain is the Go version that downloads the modules. The go command refuses to download a module
// that requires a newer Go than its own, even if nothing is compiled.
const toolchain = "go1.27.4"

// Download downloads a module, given as path@version, and returns its folder.
func Download(module string) (string, error) {
	command := exec.Command("go", "mod", "download", "-json", module)
	command.Dir = os.TempDir() // outside our module, so that go.mod and go.sum are not changed
	command.Env = append(os.Environ(), "GOTOOLCHAIN="+toolchain)
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("cannot download %s: %w\n%s", module, err, output)
	}
	var downloaded struct{ Dir string }
	err = json.Unmarshal(output, &downloaded)
	return downloaded.Dir, err
}
