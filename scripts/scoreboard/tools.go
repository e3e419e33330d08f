package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"helm-validate/internal/finding"
)

// A tool is a validator that is scored. Its text heads a column of the table.
type tool string

const (
	ours     tool = "helm-validate"
	helmLint tool = "`helm lint`"
	piped    tool = "kubeconform" // reads the output of helm template
)

// An output is what a program printed, and its exit status.
type output struct {
	stdout, stderr string
	status         int
}

// run runs a program in a folder. An exit status other than 0 is not an error.
func run(folder, stdin, program string, arguments ...string) (output, error) {
	var stdout, stderr strings.Builder
	command := exec.Command(program, arguments...)
	command.Dir = folder
	command.Stdin = strings.NewReader(stdin)
	command.Stdout, command.Stderr = &stdout, &stderr
	err := command.Run()
	if exit, failed := errors.AsType[*exec.ExitError](err); err != nil && (!failed || !exit.Exited()) {
		return output{}, fmt.Errorf("%s: %w", program, err)
	}
	return output{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}, nil
}

// A report is the result of a run of helm-validate.
type report struct {
	output
	Findings []reported
}

// reported is a finding as the JSON report has it, with its fix in lines and columns.
type reported struct {
	finding.Finding
	Fix finding.LineEdit `json:"fix"`
}

// String describes the report for the list of misses.
func (r report) String() string {
	text := fmt.Sprintf("exit status %d %s", r.status, shorten(r.stderr))
	for _, f := range r.Findings {
		text += fmt.Sprintf("\n    - %s %s at %s: %s", f.Severity, f.Rule, f.Place(), shorten(f.Message))
	}
	return text
}

// validate runs helm-validate on the chart. The report has no findings if the program could not run.
func (c *chart) validate(flags ...string) (r report, err error) {
	arguments := append([]string{".", "--kube-version", kubeVersion, "--output", "json"}, flags...)
	if r.output, err = run(c.files.Name(), "", "helm-validate", arguments...); err != nil || r.status > 1 {
		return r, err
	}
	err = json.Unmarshal([]byte(r.stdout), &r)
	return r, err
}

// runPeers runs the other tools on the chart. If the render has failed, that failure counts for kubeconform, as it
// would in a pipeline.
func (c *chart) runPeers(render output, kubeconform string) (map[tool]output, error) {
	lint, err := run(c.files.Name(), "", "helm", "lint", ".", "--kube-version", kubeVersion)
	if err == nil && render.status == 0 {
		render, err = run(c.files.Name(), render.stdout, "sh", "-c", kubeconform)
	}
	return map[tool]output{helmLint: lint, piped: render}, err
}
