package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/kballard/go-shellquote"
)

// runFirst runs another post-renderer, without a shell. A timeout of 0 is none.
func runFirst(ctx context.Context, command string, stream []byte, timeout time.Duration) ([]byte, error) {
	words, err := shellquote.Split(command)
	if err != nil || len(words) == 0 {
		return nil, fmt.Errorf("--after %q is not a command", command)
	}
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("gave up after %s; --timeout allows more", timeout))
		defer cancel()
	}
	var complaint bytes.Buffer
	first := exec.CommandContext(ctx, words[0], words[1:]...)
	first.Stdin, first.Stderr = bytes.NewReader(stream), &complaint
	first.WaitDelay = time.Second // for a child of its own that keeps the pipes open
	output, err := first.Output()
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("--after %s: %w", words[0], context.Cause(ctx))
	case err != nil:
		return nil, fmt.Errorf("--after %s: %w: %s", words[0], err, bytes.TrimSpace(complaint.Bytes()))
	case len(bytes.TrimSpace(output)) == 0 && len(bytes.TrimSpace(stream)) > 0:
		return nil, errors.New("--after " + words[0] + " printed nothing, which would delete the release's resources")
	}
	_, _ = complaint.WriteTo(os.Stderr)
	return output, nil
}
