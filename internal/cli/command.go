package cli

import (
	"errors"
	"os"
	"slices"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/stderr"
	"helm-validate/internal/config"
	"helm-validate/internal/engine"
	"helm-validate/internal/engine/ignore"
	"helm-validate/internal/finding"
	"helm-validate/internal/jobs"
)

// A command is one run of helm validate.
type command struct {
	invocation
	session *jobs.Session
	status  *statusLine
	tasks   []jobs.Task
	notes   []finding.Note
}

// validate checks the inputs, and prints the report on stdout.
func (i invocation) validate(arguments []string) (int, error) {
	c := &command{invocation: i, session: jobs.NewSession(i.Loader), status: newStatusLine()}
	c.session.Env.Progress = c.status.show
	c.session.KeepGoing = true
	defer c.status.clear()
	s, err := i.Load(".")
	if err != nil {
		return 0, err
	}
	if c.tasks, c.notes, err = c.session.Find(s, arguments); err != nil {
		return 0, err
	}
	if len(c.tasks) == 0 {
		return exitValid, i.publish(s, finding.Report{Notes: c.notes}, screen(s))
	}
	s = reportSettings(c.tasks)
	baseline, recording, err := openBaseline(s)
	switch {
	case err != nil:
		return 0, err
	case recording && s.Since != "":
		return 0, errors.New("--since does not record a baseline, because it checks only what changed")
	case recording && s.Fixing():
		return 0, errors.New("--fix and --diff do not record a baseline, which would hide what they fix; " +
			"fix first, and record it in a second run")
	}
	c.session.Baseline = func(*config.Settings) (*ignore.Baseline, error) { return baseline, nil }
	if s.Fixing() {
		return c.fix(s)
	}
	return c.checkAndReport(s, recording)
}

// checkAndReport runs the jobs, prints the report and returns the exit status. If recording is set, it also writes
// the findings to the baseline.
func (c *command) checkAndReport(s *config.Settings, recording bool) (int, error) {
	list, reports, err := c.check()
	reports = append(reports, list.Report)
	outcome := c.combine(reports)
	if err == nil && s.Since == "" && len(outcome.Resources)+len(outcome.Findings)+len(outcome.Hidden) == 0 {
		outcome = c.combine(append(reports, nothingChecked(s)))
	}
	if errors.Is(err, engine.ErrInterrupted) && outcome.Summary.Resources > 0 {
		outcome.Notes = append(outcome.Notes, urgent("the run was interrupted, so this report is incomplete"))
		return 0, errors.Join(err, c.publish(s, outcome, os.Stdout))
	}
	if err == nil && recording {
		err = c.recordBaseline(s, list.Jobs, reports, &outcome)
	}
	if err != nil {
		return 0, err
	}
	status := exitStatus(s, outcome)
	if status == exitValid && s.ExitCode && len(outcome.Changes) > 0 {
		status = exitChanges
	}
	return status, c.publish(s, outcome, os.Stdout)
}

// nothingChecked returns a warning for a run that would otherwise pass without having looked at any object.
func nothingChecked(s *config.Settings) finding.Report {
	report := finding.Report{Findings: []finding.Finding{{
		Severity: finding.Warning,
		Rule:     rule.EmptyInput,
		Cause:    finding.Cause{Rule: rule.EmptyInput},
		Message:  "nothing was checked, because the inputs have no resources",
	}}}
	s.Filter.Levels.Apply(&report)
	return report
}

// reportSettings returns the settings for the report as a whole. They are those of the first input, except that
// warn-only applies only if every input sets it, and that a chart's own file cannot turn off strict.
func reportSettings(tasks []jobs.Task) *config.Settings {
	s := tasks[0].Settings
	s.WarnOnly = !slices.ContainsFunc(tasks, func(t jobs.Task) bool { return !t.Settings.WarnOnly })
	if shared := slices.IndexFunc(tasks, func(t jobs.Task) bool { return !t.Settings.FileInChart }); shared >= 0 {
		s.Strict = s.Strict || tasks[shared].Settings.Strict
	}
	return s
}

// check lists the jobs and runs them. After an error it still returns the reports that it has.
func (c *command) check() (jobs.List, []finding.Report, error) {
	defer c.status.clear()
	list, err := c.session.List(c.tasks...)
	if err != nil {
		return list, nil, err
	}
	ctx, stop := jobs.Guard()
	defer stop()
	reports, err := c.session.Run(ctx, list.Jobs)
	return list, reports, err
}

// combine merges the reports, and the notes about the search, into one.
func (c *command) combine(reports []finding.Report) finding.Report {
	return finding.Combine(append(slices.Clip(reports), finding.Report{Notes: c.notes})...)
}

// screen returns where the command prints its report. With --diff, stdout is for the diff.
func screen(s *config.Settings) *os.File {
	if s.Diff {
		return stderr.File
	}
	return os.Stdout
}

// urgent returns a note that is printed even with --quiet.
func urgent(text string) finding.Note { return finding.Note{Text: text, Urgent: true} }
