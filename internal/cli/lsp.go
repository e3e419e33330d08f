package cli

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"

	"helm-validate/internal/cli/collector"
	"helm-validate/internal/lsp"
	"helm-validate/internal/lsp/analysis"
	"helm-validate/internal/lsp/worker"
)

// workerArgument makes the program the worker of the language server that started it.
const workerArgument = "__worker"

// The percent by which the heap grows between collections. The server allocates little and
// should stay small, and the worker should be quick.
const serverGrowth, workerGrowth = 20, 300

// serveEditor is --lsp.
func (i invocation) serveEditor(o *options) (int, error) {
	switch {
	case i.feedsHelm():
		return 0, errors.New("as a post-renderer it takes no --lsp")
	case slices.Equal(o.inputs, []string{workerArgument}):
		collector.ForLongRun(workerGrowth)
		replies := os.Stdout
		os.Stdout = os.Stderr // so that no library can write into them
		return exitValid, worker.Serve(os.Stdin, replies, &analysis.Analyzer{Plan: i.planForEditor}, guard)
	case len(o.inputs) > 0 || o.fixing():
		return 0, errors.New("--lsp takes no input, no --fix and no --diff; the editor names the files")
	}
	program, err := os.Executable()
	if err != nil {
		return 0, err
	}
	collector.ForLongRun(serverGrowth)
	stream := struct {
		io.Reader
		io.WriteCloser
	}{os.Stdin, os.Stdout}
	orderly := lsp.Serve(stream, i.version, func() *exec.Cmd {
		command := exec.Command(program, append([]string{workerArgument}, i.arguments...)...)
		if o.debugging() {
			command.Stderr = os.Stderr
		}
		return command
	})
	if !orderly {
		return exitInvalid, nil // as the protocol has it
	}
	return exitValid, nil
}
