// Package cli reads the command line, and runs the one path from inputs to report in its
// two modes: as a command, and as Helm's post-renderer.
package cli

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"regexp"
	"runtime"
	"slices"

	"golang.org/x/term"
	"k8s.io/klog/v2"

	"helm-validate/internal/cli/helmcall"
	"helm-validate/internal/cli/report"
	"helm-validate/validate"
)

// The exit statuses.
const (
	exitValid    = 0
	exitInvalid  = 1
	exitCouldNot = 2
)

// An invocation is one run of the program.
type invocation struct {
	arguments []string
	version   string
	// caller is the Helm whose post-renderer we are, if it can be seen.
	caller *helmcall.Caller
}

// Main returns the exit status. The manifest is plugin.yaml, which has our version.
func Main(manifest string) int {
	// The libraries log what we report, and some of it holds the user's values.
	log.SetOutput(io.Discard)
	klog.SetLogger(klog.Logger{})

	i := invocation{arguments: os.Args[1:], version: regexp.MustCompile(`(?m)^version: (\S+)`).FindStringSubmatch(manifest)[1]}
	if !isPlugin() {
		i.caller = helmcall.Find()
	}
	status, err := i.run()
	if err != nil {
		i.complain(err)
		return exitCouldNot
	}
	return status
}

func isPlugin() bool { return os.Getenv("HELM_PLUGIN_NAME") == "validate" }

func isHelm4PostRenderer() bool { return os.Getenv("HELM_PLUGIN_NAME") == "helm-validate" }

// feedsHelm reports whether Helm will take our output for the release's manifests.
func (i invocation) feedsHelm() bool {
	if i.caller != nil {
		return i.caller.ReadsOurOutput
	}
	return isHelm4PostRenderer()
}

func (i invocation) run() (status int, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	if len(i.arguments) > 0 && i.arguments[0] == "__complete" && !i.feedsHelm() {
		return exitValid, complete(os.Stdout, i.arguments[1:])
	}
	o, err := parseFlags(i.arguments)
	switch {
	case err != nil:
		return 0, err
	case i.feedsHelm() && (o.help || len(o.inputs) > 0):
		return 0, errors.New("as a post-renderer it takes no input and no --help, since Helm would install what it printed")
	case o.help || slices.Equal(o.inputs, []string{"help"}):
		return exitValid, printHelp(os.Stdout)
	case slices.Equal(o.inputs, []string{"version"}):
		versions := validate.EmbeddedVersions()
		_, err := fmt.Printf("helm-validate %s (Kubernetes %s to %s, %s)\n", i.version, versions[len(versions)-1], versions[0], runtime.Version())
		return exitValid, err
	case len(o.inputs) == 2 && o.inputs[0] == "completion":
		return exitValid, printCompletion(os.Stdout, o.inputs[1])
	case len(o.inputs) == 0 && term.IsTerminal(int(os.Stdin.Fd())):
		return 0, errors.New("name a chart or a manifest, or pipe one in; --help has examples")
	case len(o.inputs) == 0 && !isPlugin():
		return i.postRender()
	case len(o.inputs) == 0:
		o.inputs = []string{"-"}
	}
	return i.validate(o.inputs)
}

// userOutput returns where a post-renderer's words reach the user, once.
func (i invocation) userOutput(failing bool) *os.File {
	if isHelm4PostRenderer() || i.feedsHelm() && !failing {
		if file := i.caller.Stderr(failing); file != nil {
			return file
		}
	}
	return os.Stderr
}

func (i invocation) complain(err error) {
	fmt.Fprintln(i.userOutput(true), "helm-validate: "+report.Printable(err.Error()))
}
