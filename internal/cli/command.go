package cli

import (
	"cmp"
	"fmt"
	"os"

	"helm-validate/internal/cluster"
	"helm-validate/internal/engine"
	"helm-validate/internal/engine/finding"
	"helm-validate/internal/source"
)

// A task is an input with its settings.
type task struct {
	input    engine.Input
	settings *options
}

// validate is the command: it checks the inputs, and reports on stdout.
func (i invocation) validate(arguments []string) (int, error) {
	s := newSession()
	tasks, err := i.tasks(s, arguments)
	if err != nil {
		return 0, err
	}
	// What concerns the report as a whole is set by the first input's configuration.
	o := tasks[0].settings
	baseline, recording, err := o.openBaseline()
	if err != nil {
		return 0, err
	}
	for _, t := range tasks {
		t.settings.filter.Baseline = baseline
	}
	reports, err := s.checkAll(tasks)
	if err != nil {
		return 0, err
	}
	outcome := finding.Combine(reports...)
	if recording {
		if err := o.recordBaseline(reports, &outcome); err != nil {
			return 0, err
		}
	}
	return o.status(outcome), o.publish(outcome, os.Stdout, i.version)
}

// tasks finds the inputs that the arguments stand for.
func (i invocation) tasks(s *session, arguments []string) (tasks []task, err error) {
	first, err := i.settingsFor(".")
	if err != nil {
		return nil, err
	}
	for _, argument := range arguments {
		inputs, err := source.Find(argument, first.remote.Repo != "")
		if err != nil {
			return nil, err
		}
		for _, in := range inputs {
			o, err := i.settingsFor(source.Folder(in))
			if err != nil {
				return nil, err
			}
			in.Chart = cmp.Or(in.Chart, o.chart)
			if err := s.files.Fetch(in, o.fetching()); err != nil {
				return nil, err
			}
			tasks = append(tasks, task{in, o})
		}
	}
	return tasks, nil
}

// checkAll returns the report of each job.
func (s *session) checkAll(tasks []task) (reports []finding.Report, err error) {
	// The CRDs in one file serve all inputs.
	var crds []map[string]any
	for _, t := range tasks {
		found, err := s.cache.CRDs(s.files, t.input)
		if err != nil {
			return nil, err
		}
		crds = append(crds, found...)
	}
	status, matched := newStatusLine(), patternUse{}
	defer status.stop()
	for n, t := range tasks {
		status.show(fmt.Sprintf("%s (%d of %d)", t.input, n+1, len(tasks)))
		job, err := s.job(t.settings, t.input)
		if err == nil && t.settings.cluster {
			job.Cluster.Client, err = s.connect(t.settings)
		}
		if err != nil {
			return nil, err
		}
		job.Cluster, job.Progress = job.Cluster.WithCRDs(crds, cluster.Chart), status.show
		more, err := s.checkMatrix(job, t.settings, matched)
		if err != nil {
			return nil, err
		}
		reports = append(reports, more...)
		s.cache.ForgetChart(job.Input.Chart, job.Helm)
	}
	return append(reports, matched.report()), nil
}
