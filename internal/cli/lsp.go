package cli

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"

	"helm-validate/internal/base/stderr"
	"helm-validate/internal/cli/collector"
	"helm-validate/internal/config"
	"helm-validate/internal/lsp"
	"helm-validate/internal/lsp/analysis"
	"helm-validate/internal/lsp/worker"
)

// workerArgument is the argument with which the language server starts its worker process.
const workerArgument = "__worker"

// The GOGC values of the two processes. The server allocates little and should stay small. The worker should be fast.
const serverGOGC, workerGOGC = 20, 300

// serveEditor runs the language server, or its worker process.
func (i invocation) serveEditor(s *config.Settings) (int, error) {
	switch {
	case i.feedsHelm():
		return 0, errors.New("a post-renderer takes no --lsp")
	case slices.Equal(s.Inputs, []string{workerArgument}):
		collector.ForLongRun(workerGOGC)
		replies := os.Stdout
		os.Stdout = stderr.File // so that no library can write into the replies
		return exitValid, worker.Serve(os.Stdin, replies, &analysis.Analyzer{Arguments: i.Arguments})
	case len(s.Inputs) > 0 || s.Fixing():
		return 0, errors.New("--lsp takes no input, no --fix and no --diff; the editor names the files")
	}
	program, err := os.Executable()
	if err != nil {
		return 0, err
	}
	collector.ForLongRun(serverGOGC)
	stream := struct {
		io.Reader
		io.WriteCloser
	}{os.Stdin, os.Stdout}
	orderly := lsp.Serve(stream, i.version, func() *exec.Cmd {
		command := exec.Command(program, append([]string{workerArgument}, i.Arguments...)...)
		if s.Debug() {
			command.Stderr = stderr.File
		}
		return command
	})
	if !orderly {
		return exitInvalid, nil // LSP requires status 1 if the client sends "exit" without "shutdown"
	}
	return exitValid, nil
}
