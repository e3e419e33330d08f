// Package cli is the front end for the command and for Helm's post-renderer. It decides in which of the two roles the
// program was started, runs the jobs, prints the report and sets the exit status.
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

	"helm-validate/internal/base/download"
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

const help = `Finds what would fail in a Helm install or upgrade, and shows the line to edit.

  helm validate ./chart -f prod.yaml     check a chart: a folder, a .tgz, repo/name or oci://
  helm validate deploy.yaml manifests/   check plain manifests; - reads stdin
  helm validate .                        check a kustomize, helmfile, Flux or Argo CD repository
  helm validate version                  print the version
  helm install shop ./chart --post-renderer helm-validate    stop an install that would fail
%s
Every flag except --fix, --diff, --save-cluster and --lsp can also be set in
.helm-validate.yaml, or in an environment variable such as HELM_VALIDATE_KUBE_VERSION.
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
	// Silence the libraries' logs. They repeat what the report says, and may contain the user's values.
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
	err := panics.Try(func() (err error) {
		status, err = i.run()
		return err
	})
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
	s, err := config.ParseFlags(i.Arguments)
	switch {
	case err != nil && i.feedsHelm():
		return i.postRender() // with warn-only, the manifests must still be passed on
	case err != nil:
		return 0, err
	case i.feedsHelm() && (s.Help || len(s.Inputs) > 0):
		return 0, errors.New("a post-renderer takes no input and no --help, because Helm installs whatever it prints")
	case s.LSP && !s.Help:
		return i.serveEditor(s)
	case s.Help || slices.Equal(s.Inputs, []string{"help"}):
		_, err := fmt.Printf(help, config.FlagUsage())
		return exitValid, err
	case slices.Equal(s.Inputs, []string{"version"}):
		versions := validate.EmbeddedVersions()
		_, err := fmt.Printf("helm-validate %s (Kubernetes %s to %s, %s)\n",
			i.version, versions[len(versions)-1], versions[0], runtime.Version())
		return exitValid, err
	case len(s.Inputs) == 2 && s.Inputs[0] == "completion":
		return exitValid, printCompletion(os.Stdout, s.Inputs[1])
	case s.Origin("save-cluster") != config.Unset:
		return exitValid, i.saveCluster()
	case len(s.Inputs) == 0 && term.IsTerminal(int(os.Stdin.Fd())):
		return 0, errors.New("name a chart or a manifest, or pipe one in; --help has examples")
	case len(s.Inputs) == 0 && !helmcall.IsPlugin():
		return i.postRender()
	case len(s.Inputs) == 0:
		s.Inputs = []string{"-"}
	}
	return i.validate(s.Inputs)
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

// printError tells the user why the run could not finish. failing is set if the program will exit with an error.
func (i invocation) printError(err error, failing bool) {
	text, stack := err.Error(), ""
	if caught, ok := errors.AsType[*panics.Error](err); ok {
		if s, _ := i.Load("."); s.Debug() {
			stack = caught.Stack
		} else {
			text += "; run with --debug for a stack trace"
		}
	}
	fmt.Fprint(i.userOutput(failing), "helm-validate: "+report.Printable(download.WithShownURLs(text))+"\n"+stack)
}
