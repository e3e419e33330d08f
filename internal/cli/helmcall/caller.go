package helmcall

import (
	"os"
	"path/filepath"
	"strings"
)

// A Caller is the Helm process above us.
type Caller struct {
	// Command is nil for Terraform's provider, which has Helm built in.
	*Command
	// ReadsOurOutput is set if what we print becomes the release. It is not if a wrapper
	// script runs us on the side.
	ReadsOurOutput bool
	pid            int
}

// mostWrappers is how many scripts may stand between Helm and us.
const mostWrappers = 3

// Find returns nil if no Helm is seen: in a pipe, or on Windows.
func Find() *Caller {
	child, pid := os.Getpid(), os.Getppid()
	for range mostWrappers + 1 {
		arguments, parent := inspect(pid)
		if len(arguments) == 0 {
			return nil
		}
		command := Parse(arguments[1:])
		if command != nil || strings.HasPrefix(filepath.Base(arguments[0]), "terraform-provider-helm") {
			return &Caller{command, child == os.Getpid() || sharesOurOutput(child), pid}
		}
		child, pid = pid, parent
	}
	return nil
}

// Stderr opens the way to Helm's user: Helm's own standard error or else the terminal.
// Helm 4 drops a post-renderer's, and Helm 3 shows it only on failure. It returns nil if
// neither can be reached. Failing says that Helm is about to print an error of its own.
func (c *Caller) Stderr(failing bool) *os.File {
	if c != nil {
		if file := stderrOf(c.pid, failing); file != nil {
			return file
		}
	}
	terminal, _ := os.OpenFile(terminalName, os.O_WRONLY, 0)
	return terminal
}
