package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/kballard/go-shellquote"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/panics"
	"helm-validate/internal/config"
	"helm-validate/internal/engine"
	"helm-validate/internal/engine/ignore"
	"helm-validate/internal/finding"
	"helm-validate/internal/helmcall"
	"helm-validate/internal/jobs"
)

// A postRenderer checks one stream of manifests from Helm.
type postRenderer struct {
	invocation
	session *jobs.Session
	stream  []byte
}

// postRender copies stdin to stdout, byte for byte, or else writes nothing there and fails. With --after, it copies
// that command's output instead. Helm 3 takes exit 0 with an empty stdout as an order to delete the release's
// resources.
func (i invocation) postRender() (int, error) {
	s, err := i.LoadForPostRenderer()
	if err != nil && !s.WarnOnly {
		return 0, err
	}
	session := jobs.NewSession(i.Loader)
	stream, errStream := session.Files.Stdin()
	ctx, stop := jobs.Guard()
	defer stop()
	if errStream == nil && s.After != "" {
		stream, errStream = runOtherPostRenderer(ctx, s.After, stream, s.Timeout)
	}
	if errStream != nil { // an error even with warn-only, because the manifests that the user wants are not available
		return 0, errStream
	}
	status := exitValid
	if err == nil {
		p := postRenderer{i, session, stream}
		if caught := panics.Catch(func() { status, err = p.checkAndReport(ctx, s) }); caught != nil {
			err = caught
		}
	}
	switch {
	case err != nil && (!s.WarnOnly || errors.Is(err, engine.ErrInterrupted)):
		return 0, err
	case err != nil:
		err = fmt.Errorf("%w; the manifests are passed on unchecked, because warn-only is set", err)
		if s.FileInChart && s.Origin("warn-only") == config.FromFile {
			err = fmt.Errorf("%w in %s", err, s.File)
		}
		i.printError(err, false)
	case status != exitValid:
		return status, nil
	}
	if helmcall.IsHelm4PostRenderer() && len(bytes.TrimSpace(stream)) == 0 {
		stream = []byte("# helm-validate: no resources\n") // Helm 4 fails on empty output
	}
	_, err = os.Stdout.Write(stream)
	return exitValid, err
}

func (p postRenderer) checkAndReport(ctx context.Context, s *config.Settings) (int, error) {
	if err := checkNotStdout(s.Destinations); err != nil {
		return 0, err
	}
	p.session.Files.Add(engine.Stdin, p.stream)
	outcome, err := p.check(ctx, s)
	if err != nil {
		return 0, err
	}
	status := exitStatus(s, outcome)
	if s.FileInChart {
		if effect := p.effectOfChartConfig(ctx, s, outcome); effect != "" {
			text := fmt.Sprintf("the chart's own %s %s; to use another file, pass --config", s.File, effect)
			outcome.Notes = append(outcome.Notes, urgent(text))
		}
	}
	if status != exitValid {
		outcome.Notes = append(outcome.Notes, urgent(p.explainBlock(s, outcome)))
	}
	var screen *os.File
	hasNews := len(outcome.Findings)+len(outcome.Notes)+outcome.Summary.Folded > 0
	if hasNews || s.Verbose || s.Summary || s.Origin("output") != config.Unset {
		screen = p.userOutput(status != exitValid)
	}
	return status, p.publish(s, outcome, screen)
}

func (p postRenderer) check(ctx context.Context, s *config.Settings) (finding.Report, error) {
	if bytes.Contains(p.stream, []byte(annotation.Filename+": ")) { // only Helm 4 adds this annotation
		s.HelmVersion = cmp.Or(s.HelmVersion, 4)
	}
	input := engine.Input{Chart: s.Chart, Manifests: []string{engine.Stdin}}
	list, err := p.session.List(jobs.Task{Input: input, Settings: s})
	if err != nil {
		return finding.Report{}, err
	}
	reports, err := p.session.Run(ctx, list.Jobs)
	outcome := reports[0] // a post-renderer has exactly one job
	outcome.Notes = append(list.Notes, outcome.Notes...)
	return outcome, err
}

// explainBlock returns the note that explains a blocked release. The note says whether Helm would have failed too and,
// if not, gives the flags that allow exactly these findings.
func (p postRenderer) explainBlock(s *config.Settings, outcome finding.Report) string {
	if outcome.HelmFails {
		return "stopped before any manifest was sent; Helm itself would have failed on this release"
	}
	blocking := slices.DeleteFunc(slices.Clone(outcome.Findings), func(f finding.Finding) bool {
		return f.Allowed || f.Severity != finding.Error && !s.Strict
	})
	var arguments []string
	for _, allowance := range ignore.Narrowest(blocking) {
		if p.Caller.Helm() != nil {
			arguments = append(arguments, "--post-renderer-args")
		}
		arguments = append(arguments, "--allow="+allowance)
	}
	return "stopped, although Helm itself would not have failed; to go ahead anyway, add " +
		shellquote.Join(arguments...)
}

// effectOfChartConfig describes how the chart's own configuration file, which may come from an untrusted author,
// changed the outcome. It returns "" if the file changed nothing. Many settings can have an effect, so the release is
// checked again without the file, and the two results are compared.
func (p postRenderer) effectOfChartConfig(ctx context.Context, s *config.Settings, outcome finding.Report) string {
	p.SkipChartFile = true
	own, err := p.LoadForPostRenderer()
	var without finding.Report
	if err == nil {
		without, err = p.check(ctx, own)
	}
	if err != nil {
		return "was used"
	}
	blocksWith, blocksWithout := exitStatus(s, outcome) != exitValid, exitStatus(own, without) != exitValid
	shown := map[finding.Cause]finding.Severity{}
	for _, f := range outcome.Findings {
		if f.Severity == finding.Error || !s.Quiet || own.Quiet {
			shown[f.Cause] = f.Severity
		}
	}
	hidden := slices.DeleteFunc(without.Findings, func(f finding.Finding) bool {
		return shown[f.Cause] == f.Severity || shown[f.Cause] == finding.Error
	})
	switch {
	case blocksWith && !blocksWithout:
		return "blocks this release, which would pass without it"
	case len(hidden) > 0:
		return fmt.Sprintf("hides findings: %d", len(hidden))
	case blocksWithout && !blocksWith:
		return "lets this release pass, which would be blocked without it"
	}
	return ""
}
