package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"github.com/kballard/go-shellquote"

	"helm-validate/internal/base/stderr"
)

// runOtherPostRenderer runs the command of --after, without a shell. A timeout of 0 means no limit.
func runOtherPostRenderer(ctx context.Context, command string, stream []byte, timeout time.Duration) ([]byte, error) {
	words, err := shellquote.Split(command)
	if err != nil || len(words) == 0 {
		return nil, fmt.Errorf("--after %q is not a command", command)
	}
	if timeout > 0 {
		var cancel context.CancelFunc
		cause := fmt.Errorf("gave up after %s; use --timeout to allow more time", timeout)
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, cause)
		defer cancel()
	}
	var errorOutput bytes.Buffer
	other := exec.CommandContext(ctx, words[0], words[1:]...)
	other.Stdin, other.Stderr = bytes.NewReader(stream), &errorOutput
	other.WaitDelay = time.Second // in case a child of the command keeps the pipes open
	output, err := other.Output()
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("--after %s: %w", words[0], context.Cause(ctx))
	case err != nil:
		return nil, fmt.Errorf("--after %s: %w: %s", words[0], err, bytes.TrimSpace(errorOutput.Bytes()))
	case len(bytes.TrimSpace(output)) == 0 && len(bytes.TrimSpace(stream)) > 0:
		return nil, errors.New("--after " + words[0] + " printed nothing, which would delete the release's resources")
	}
	_, _ = errorOutput.WriteTo(stderr.File)
	return output, nil
}
