package helmcall

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// IsPlugin reports whether Helm runs this program as "helm validate".
func IsPlugin() bool { return os.Getenv("HELM_PLUGIN_NAME") == "validate" }

// IsHelm4PostRenderer reports whether Helm 4 runs this program as its post-renderer plugin.
func IsHelm4PostRenderer() bool { return os.Getenv("HELM_PLUGIN_NAME") == "helm-validate" }

// IsHelm4 reports whether Helm 4 runs this program. Only Helm 4 sets HELM_CONTENT_CACHE for its plugins.
func IsHelm4() bool {
	return IsHelm4PostRenderer() || IsPlugin() && os.Getenv("HELM_CONTENT_CACHE") != ""
}

// A Caller is the Helm process that runs this program as its post-renderer. Its methods may be
// called on nil.
type Caller struct {
	// ReadsOurOutput is set if Helm installs what we print. It is false if a wrapper script
	// redirects our output.
	ReadsOurOutput bool
	pid            int
	command        *Command
}

// maxWrappers is how many scripts there may be between Helm and this process.
const maxWrappers = 3

// Find looks for Helm among the parent processes. It returns nil if there is none, and always on Windows.
func Find() *Caller {
	child, pid := os.Getpid(), os.Getppid()
	for range maxWrappers + 1 {
		arguments, parent := inspect(pid)
		if len(arguments) == 0 {
			return nil
		}
		command := Parse(arguments[1:])
		if command != nil || strings.HasPrefix(filepath.Base(arguments[0]), "terraform-provider-helm") {
			return &Caller{child == os.Getpid() || sharesOurOutput(child), pid, command}
		}
		child, pid = pid, parent
	}
	return nil
}

// Helm returns Helm's command line, or nil if it cannot be seen. There is no command line under Terraform's provider,
// which calls Helm as a library.
func (c *Caller) Helm() *Command {
	if c == nil {
		return nil
	}
	return c.command
}

// ChartArgument returns the chart on Helm's command line, or "".
func (c *Caller) ChartArgument() string { return cmp.Or(c.Helm(), &Command{}).Chart }

// Stderr opens Helm's own standard error, or else the terminal, and returns nil if it can open neither. failing says
// that the post-renderer will fail, so that Helm is about to print an error of its own there.
func (c *Caller) Stderr(failing bool) *os.File {
	if c != nil {
		if file := stderrOf(c.pid, failing); file != nil {
			return file
		}
	}
	terminal, _ := os.OpenFile(terminalName, os.O_WRONLY, 0)
	return terminal
}
