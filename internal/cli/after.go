package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/kballard/go-shellquote"
)

// runFirst runs another post-renderer, without a shell.
func runFirst(command, stream string) (string, error) {
	words, err := shellquote.Split(command)
	if err != nil || len(words) == 0 {
		return "", fmt.Errorf("--after %q is not a command", command)
	}
	var complaint bytes.Buffer
	first := exec.Command(words[0], words[1:]...)
	first.Stdin, first.Stderr = strings.NewReader(stream), &complaint
	output, err := first.Output()
	if err != nil {
		return "", fmt.Errorf("--after %s: %w: %s", words[0], err, bytes.TrimSpace(complaint.Bytes()))
	} else if len(bytes.TrimSpace(output)) == 0 && strings.TrimSpace(stream) != "" {
		return "", errors.New("--after " + words[0] + " printed nothing, which would delete the release's resources")
	}
	_, _ = complaint.WriteTo(os.Stderr)
	return string(output), nil
}
