package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/kballard/go-shellquote"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/panics"
	"helm-validate/internal/cluster"
	"helm-validate/internal/engine"
	"helm-validate/internal/engine/ignore"
	"helm-validate/internal/finding"
	"helm-validate/internal/source"
	"helm-validate/renderer"
)

// postRender passes stdin to stdout, byte for byte, or else writes nothing there and fails.
// Helm 3 takes exit 0 with an empty stdout as an order to delete the release's resources.
func (i invocation) postRender() (int, error) {
	o, err := i.postRenderSettings(withChartConfig)
	if err != nil && !o.warnOnly {
		return 0, err
	}
	s := newSession()
	stream, errStream := s.files.Stdin()
	if errStream != nil {
		return 0, errStream
	}
	ctx, stop := guard()
	defer stop()
	if o.after != "" {
		// Without the other post-renderer's work the stream is not what the user wants installed.
		if stream, errStream = runFirst(ctx, o.after, stream, o.timeout); errStream != nil {
			return 0, errStream
		}
	}
	status := exitValid
	if err == nil {
		if caught := panics.Catch(func() { status, err = i.judgeStream(ctx, s, o, stream) }); caught != nil {
			err = caught
		}
	}
	switch {
	case err != nil && (!o.warnOnly || errors.Is(err, engine.ErrInterrupted)):
		return 0, err
	case err != nil:
		i.complain(fmt.Errorf("%w; the manifests go on unchecked, as warn-only is set%s", err, o.setIn("warn-only")), false)
	case status != exitValid:
		return status, nil
	}
	if isHelm4PostRenderer() && len(bytes.TrimSpace(stream)) == 0 {
		stream = []byte("# helm-validate: no resources\n") // Helm 4 fails on an empty answer
	}
	_, err = os.Stdout.Write(stream)
	return exitValid, err
}

// judgeStream checks the stream, and tells the user.
func (i invocation) judgeStream(ctx context.Context, s *session, o *options, stream []byte) (int, error) {
	if err := o.keepsOffStdout(); err != nil {
		return 0, err
	}
	s.files.Add(engine.Stdin, stream)
	outcome, err := i.checkStream(ctx, s, o, stream)
	if err != nil {
		return 0, err
	}
	status := o.status(outcome)
	if o.chartConfig != "" {
		outcome.Notes = append(outcome.Notes, i.effectOfChartConfig(ctx, s, o, stream, outcome)...)
	}
	if status != exitValid {
		outcome.Notes = append(outcome.Notes, finding.Note{Text: i.explainBlock(o, outcome), Urgent: true})
	}
	var screen *os.File
	if len(outcome.Findings)+len(outcome.Notes)+outcome.Summary.Folded > 0 || o.verbose || o.summary || len(o.outputs) > 0 {
		screen = i.userOutput(status != exitValid)
	}
	return status, o.publish(outcome, screen, i.version)
}

// explainBlock says whether Helm would have failed too and, if not, how to let just these findings through.
func (i invocation) explainBlock(o *options, outcome finding.Report) string {
	if outcome.HelmFails {
		return "stopped before any manifest was sent; Helm itself would have failed on this release"
	}
	blocking := slices.DeleteFunc(slices.Clone(outcome.Findings), func(f finding.Finding) bool {
		return f.Allowed || f.Severity != finding.Error && !o.strict
	})
	var arguments []string
	for _, allowance := range ignore.Narrowest(blocking) {
		if i.command() != nil {
			arguments = append(arguments, "--post-renderer-args")
		}
		arguments = append(arguments, "--allow="+allowance)
	}
	return "stopped, although Helm itself would not have failed; if this is what you want, add " + shellquote.Join(arguments...)
}

func (i invocation) checkStream(ctx context.Context, s *session, o *options, stream []byte) (finding.Report, error) {
	if bytes.Contains(stream, []byte(annotation.Filename+": ")) {
		o.helmVersion = cmp.Or(o.helmVersion, 4)
	}
	job, err := s.job(o, engine.Input{Chart: o.chart, Manifests: []string{engine.Stdin}})
	if err == nil {
		job.Filter.Baseline, err = o.readBaseline()
	}
	if err == nil {
		job.Cluster, err = withVersion(job.Cluster, o.kubeVersion, cluster.Settings)
	}
	var notes []finding.Note
	if err == nil {
		job.Cluster.Client, notes, err = i.connectGate(s, o)
	}
	if err != nil {
		return finding.Report{}, err
	}
	job.Values, _ = s.layers(o.values) // they only serve to place findings
	job.ChartFinder = chartFinder{i.chartOfCaller(), o.fetching()}
	outcome, err := engine.Check(ctx, job, s.env())
	outcome.Notes = append(notes, outcome.Notes...)
	return outcome, err
}

type chartFinder struct {
	reference string
	how       source.Fetching
}

func (f chartFinder) FindChart(name string) (*renderer.Chart, error) {
	return source.Origin(name, f.reference, f.how)
}

// connectGate returns a client for the cluster that a real install or upgrade goes to, unless the
// user forbids that. Such an operation goes on even if the cluster cannot be asked.
//
// It never guesses the cluster. Where Helm's command line cannot be seen, as under Terraform, the
// default kube context may be any other cluster, which must not be sent this release's Secrets.
func (i invocation) connectGate(s *session, o *options) (*cluster.Client, []finding.Note, error) {
	switch forbidden := o.origins["cluster"] != unset && !o.cluster; {
	case forbidden:
		return nil, nil, nil
	case i.command() == nil && !o.operation.Real && (o.cluster || i.caller != nil):
		text := "no cluster was asked: Helm's command line cannot be seen here, " +
			"so name the cluster with --kube-context or --kubeconfig among the post-renderer's arguments"
		return nil, []finding.Note{{Text: text, Urgent: true}}, nil
	case !o.operation.Real && !o.cluster:
		return nil, nil, nil
	}
	var client *cluster.Client
	var err error
	// With its configuration gone, the client would take any other cluster that it can find.
	files := filepath.SplitList(cmp.Or(o.helmFlag("kubeconfig"), os.Getenv("KUBECONFIG")))
	if len(files) > 0 && !slices.ContainsFunc(files, source.IsRereadable) && o.helmFlag("kube-apiserver")+os.Getenv("HELM_KUBEAPISERVER") == "" {
		err = errors.New("only Helm could read its kubeconfig")
	} else {
		client, err = s.connect(o)
	}
	if err != nil && o.operation.Real {
		return nil, []finding.Note{{Text: "the cluster was not asked, so only what any cluster refuses is blocked: " + err.Error(), Urgent: true}}, nil
	}
	return client, nil, err
}
