// Package cli is the front end for the command and for Helm's post-renderer. It decides which of
// the two is wanted, runs the jobs, prints the report and sets the exit status.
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

	"helm-validate/internal/base/panics"
	"helm-validate/internal/base/stderr"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/config"
	"helm-validate/internal/helmcall"
	"helm-validate/internal/report"
	"helm-validate/validate"
)

// The exit statuses.
const (
	exitValid       = 0
	exitInvalid     = 1
	exitCouldNotRun = 2
	exitChanges     = 3
)

const help = `Tells what Kubernetes will refuse in a Helm install or upgrade, at the line to edit.

  helm validate ./chart -f prod.yaml         a folder, a .tgz, repo/name or oci://
  helm validate deploy.yaml manifests/ -     plain manifests; - is stdin
  helm validate .                            what kustomize, Flux or Argo CD would apply
  helm validate ./chart --explore            also the branches that are off by default
  helm install x ./chart --post-renderer helm-validate
  helm validate version
%s
Every flag except --fix, --diff, --save-cluster and --lsp can also be set in
.helm-validate.yaml, or in a variable such as HELM_VALIDATE_KUBE_VERSION.
Exit status: 0 no errors, 1 errors, 2 could not run, 3 changes (with --exit-code).
`

// An invocation is one run of the program.
type invocation struct {
	config.Loader
	version string
}

// Main runs the program and returns its exit status. It reads the program's version from manifest,
// which is the text of plugin.yaml.
func Main(manifest string) int {
	// Silence the libraries' logs. They repeat what we report, and may contain the user's values.
	log.SetOutput(io.Discard)
	klog.SetLogger(klog.Logger{})

	i := invocation{
		Loader:  config.Loader{Arguments: os.Args[1:], Files: vfs.Host{}},
		version: regexp.MustCompile(`(?m)^version: (\S+)`).FindStringSubmatch(manifest)[1],
	}
	if !helmcall.IsPlugin() {
		i.Caller = helmcall.Find()
	}
	var status int
	var err error
	if caught := panics.Catch(func() { status, err = i.run() }); caught != nil {
		err = caught
	}
	if err != nil {
		i.printError(err, true)
		return exitCouldNotRun
	}
	return status
}

// feedsHelm reports whether Helm will install what this program writes to stdout.
func (i invocation) feedsHelm() bool {
	if i.Caller != nil {
		return i.Caller.ReadsOurOutput
	}
	return helmcall.IsHelm4PostRenderer()
}

func (i invocation) run() (int, error) {
	if len(i.Arguments) > 0 && i.Arguments[0] == "__complete" && !i.feedsHelm() {
		return exitValid, complete(os.Stdout, i.Arguments[1:])
	}
	o, err := config.ParseFlags(i.Arguments)
	switch {
	case err != nil && i.feedsHelm():
		return i.postRender() // with warn-only, the manifests must still be passed on
	case err != nil:
		return 0, err
	case i.feedsHelm() && (o.Help || len(o.Inputs) > 0):
		return 0, errors.New("as a post-renderer it takes no input and no --help, " +
			"since Helm would install what it printed")
	case o.LSP && !o.Help:
		return i.serveEditor(o)
	case o.Help || slices.Equal(o.Inputs, []string{"help"}):
		_, err := fmt.Printf(help, config.FlagUsage())
		return exitValid, err
	case slices.Equal(o.Inputs, []string{"version"}):
		versions := validate.EmbeddedVersions()
		_, err := fmt.Printf("helm-validate %s (Kubernetes %s to %s, %s)\n",
			i.version, versions[len(versions)-1], versions[0], runtime.Version())
		return exitValid, err
	case len(o.Inputs) == 2 && o.Inputs[0] == "completion":
		return exitValid, printCompletion(os.Stdout, o.Inputs[1])
	case o.Origin("save-cluster") != config.Unset:
		return exitValid, i.saveCluster()
	case len(o.Inputs) == 0 && term.IsTerminal(int(os.Stdin.Fd())):
		return 0, errors.New("name a chart or a manifest, or pipe one in; --help has examples")
	case len(o.Inputs) == 0 && !helmcall.IsPlugin():
		return i.postRender()
	case len(o.Inputs) == 0:
		o.Inputs = []string{"-"}
	}
	return i.validate(o.Inputs)
}

// userOutput returns the file through which a message reaches the user exactly once. Helm 3 shows a post-renderer's
// stderr only if the post-renderer fails, and Helm 4 never does.
func (i invocation) userOutput(failing bool) *os.File {
	if helmcall.IsHelm4PostRenderer() || i.feedsHelm() && !failing {
		if file := i.Caller.Stderr(failing); file != nil {
			return file
		}
	}
	return stderr.File
}

// printError tells the user why the run could not finish.
func (i invocation) printError(err error, failing bool) {
	text, stack := err.Error(), ""
	if caught, ok := errors.AsType[*panics.Error](err); ok {
		if o, _ := i.Load("."); o.Debug() {
			stack = caught.Stack
		} else {
			text += "; --debug shows where"
		}
	}
	fmt.Fprint(i.userOutput(failing), "helm-validate: "+report.Printable(text)+"\n"+stack)
}
