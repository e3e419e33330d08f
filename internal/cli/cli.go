// Package cli is the front end for the command and for Helm's post-renderer. It turns flags
// and settings into jobs for the engine, and prints the reports.
package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"regexp"
	"runtime"
	"slices"

	"golang.org/x/term"
	"k8s.io/klog/v2"

	"helm-validate/internal/base/panics"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/cli/helmcall"
	"helm-validate/internal/report"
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
	// files has the configuration. An editor's may be unsaved.
	files fs.FS
	// caller is the Helm whose post-renderer we are, if it can be seen.
	caller *helmcall.Caller
}

// Main returns the exit status. The manifest is plugin.yaml, which has our version.
func Main(manifest string) int {
	// The libraries log what we report, and some of it holds the user's values.
	log.SetOutput(io.Discard)
	klog.SetLogger(klog.Logger{})

	i := invocation{arguments: os.Args[1:], files: vfs.Host{}, version: regexp.MustCompile(`(?m)^version: (\S+)`).FindStringSubmatch(manifest)[1]}
	if !isPlugin() {
		i.caller = helmcall.Find()
	}
	var status int
	var err error
	if caught := panics.Catch(func() { status, err = i.run() }); caught != nil {
		err = caught
	}
	if err != nil {
		i.complain(err, true)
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

func (i invocation) run() (int, error) {
	if len(i.arguments) > 0 && i.arguments[0] == "__complete" && !i.feedsHelm() {
		return exitValid, complete(os.Stdout, i.arguments[1:])
	}
	o, err := parseFlags(i.arguments)
	switch {
	case err != nil && i.feedsHelm():
		return i.postRender() // which may have to pass the stream on all the same
	case err != nil:
		return 0, err
	case i.feedsHelm() && (o.help || len(o.inputs) > 0):
		return 0, errors.New("as a post-renderer it takes no input and no --help, since Helm would install what it printed")
	case o.lsp && !o.help:
		return i.serveEditor(o)
	case o.help || slices.Equal(o.inputs, []string{"help"}):
		return exitValid, printHelp(os.Stdout)
	case slices.Equal(o.inputs, []string{"version"}):
		versions := validate.EmbeddedVersions()
		_, err := fmt.Printf("helm-validate %s (Kubernetes %s to %s, %s)\n", i.version, versions[len(versions)-1], versions[0], runtime.Version())
		return exitValid, err
	case len(o.inputs) == 2 && o.inputs[0] == "completion":
		return exitValid, printCompletion(os.Stdout, o.inputs[1])
	case o.flags.Changed("save-cluster"):
		return exitValid, i.saveCluster()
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

// complain says why a run could not come to a verdict.
func (i invocation) complain(err error, failing bool) {
	text, stack := err.Error(), ""
	if caught, is := errors.AsType[*panics.Error](err); is {
		if o, _ := i.settingsFor("."); o.debugging() {
			stack = caught.Stack
		} else {
			text += "; --debug shows where"
		}
	}
	fmt.Fprint(i.userOutput(failing), "helm-validate: "+report.Printable(text)+"\n"+stack)
}
