package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"helm-validate/internal/cli/report"
	"helm-validate/internal/engine/finding"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// postRender passes stdin to stdout, byte for byte, or else writes nothing there and fails.
// Helm 3 takes exit 0 with an empty stdout as an order to delete the release's resources.
func (i invocation) postRender() (int, error) {
	o, err := i.postRenderSettings()
	if err != nil {
		return 0, err
	}
	stream, err := readStdin()
	if err == nil && o.after != "" {
		stream, err = runFirst(o.after, stream)
	}
	if err != nil {
		return 0, err
	}
	outcome, err := i.judgeStream(o, stream)
	status := o.status(outcome)
	if err == nil {
		err = i.tell(o, outcome, status != exitValid)
	}
	if err != nil && !o.warnOnly {
		return 0, err
	} else if err != nil {
		fmt.Fprintln(i.userOutput(false), "helm-validate: "+report.Printable(err.Error()))
	}
	if status != exitValid {
		return status, nil
	}
	if isHelm4PostRenderer() && strings.TrimSpace(stream) == "" {
		stream = "# helm-validate: no resources\n" // Helm 4 fails on an empty answer
	}
	_, err = os.Stdout.WriteString(stream)
	return exitValid, err
}

func (i invocation) tell(o *options, outcome finding.Report, refusing bool) error {
	if refusing {
		outcome.Notes = append(outcome.Notes, "to go on all the same, set HELM_VALIDATE_WARN_ONLY=true or pass --warn-only")
	}
	var screen *os.File
	if len(outcome.Findings)+len(outcome.Notes) > 0 || o.verbose || o.summary || len(o.outputs) > 0 {
		screen = i.userOutput(refusing)
	}
	return o.publish(outcome, screen, i.version)
}

func (i invocation) judgeStream(o *options, stream string) (finding.Report, error) {
	t := newTally(i.watch(o.timeout))
	defer t.watchdog.stop()
	documents := renderer.ReadStream(renderer.NewFile("stdin", stream))
	if len(documents) == 0 {
		t.note("stdin holds no resources, so nothing was checked; Helm 3 pipes no hooks, and nothing with --output-dir")
	}
	if slices.ContainsFunc(documents, (*renderer.Document).FromHelm4) {
		o.helmVersion = cmp.Or(o.helmVersion, 4)
	}
	target, err := i.postRenderTarget(o)
	if err != nil {
		return finding.Report{}, err
	}
	result, err := target.checker.Output(renderer.Output{Documents: documents})
	if err != nil {
		return finding.Report{}, err
	}
	// The chart is only needed if there is something to place in it.
	if len(result.Problems) > 0 || o.hasValues() {
		if result, err = i.withChart(target, result, t); err != nil {
			return finding.Report{}, err
		}
	}
	t.add(target.examine(result))
	return t.close(o, false)
}

func (i invocation) postRenderTarget(o *options) (*target, error) {
	t, err := o.target(o.kubeVersion)
	if err != nil {
		return nil, err
	}
	if t, err = t.over(nil); err != nil {
		return nil, err
	}
	operation := i.operation(o)
	operation.Bare, err = validate.New(t.bareChecking())
	t.checker.Operation, t.render.Upgrade = operation, t.render.Upgrade || operation.Upgrade
	return t, err
}

// withChart adds what the chart can tell: templates, values, and the CRDs that Helm does not pipe.
func (i invocation) withChart(target *target, result judge.Result, t *tally) (judge.Result, error) {
	var release *renderer.Release
	chart, err := i.findChart(&target.options, result.Documents)
	if err == nil {
		release, err = target.adopt(chart, result.Documents)
	}
	if err != nil {
		if target.chart != "" {
			t.note("the chart %s was not used: %v", target.chart, err)
		}
		return result, nil
	}
	if slices.ContainsFunc(result.Problems, func(p judge.Problem) bool { return p.Rule == validate.Unchecked }) {
		if result, err = target.withCRDs(judge.CRDs(release.CRDs())).checker.Output(result.Output); err != nil {
			return result, err
		}
	}
	result.Release, result.Failures = release, release.UnusedValues()
	return result, nil
}
