package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"helm-validate/internal/cluster"
	"helm-validate/internal/engine"
	"helm-validate/internal/finding"
	"helm-validate/internal/source"
)

// A task is an input, or else a deployment, with its settings.
type task struct {
	input      engine.Input
	deployment *deployment
	settings   *options
}

// validate is the command: it checks the inputs, and reports on stdout.
func (i invocation) validate(arguments []string) (int, error) {
	s := newSession()
	defer s.endProgress()
	first, err := i.settingsFor(".")
	if err != nil {
		return 0, err
	}
	tasks, left, err := i.tasks(s, first, arguments)
	if err != nil {
		return 0, err
	}
	notes := left.notes(len(tasks) == 0)
	if len(tasks) == 0 {
		screen := os.Stdout
		if first.diff {
			screen = os.Stderr
		}
		return exitValid, first.publish(finding.Report{Notes: notes}, screen, i.version)
	}
	o := reportSettings(tasks)
	baseline, recording, err := o.openBaseline()
	if err != nil {
		return 0, err
	}
	for _, t := range tasks {
		if t.settings.filter.Baseline = baseline; t.deployment != nil {
			notes = append(notes, t.deployment.notes(t.settings)...)
		}
	}
	if recording && o.since != "" {
		return 0, errors.New("--since checks only a part, so it does not record a baseline")
	} else if s.past, err = s.openPast(tasks[0]); err != nil {
		return 0, err
	}
	if o.fixing() && recording {
		return 0, errors.New("--fix and --diff do not record a baseline, which would hide all that they could fix; run one after the other")
	} else if o.fixing() {
		return i.fix(s, tasks, notes)
	}
	reports, err := s.checkAll(tasks)
	outcome := conclude(tasks, reports, notes)
	if errors.Is(err, engine.ErrInterrupted) && outcome.Summary.Resources > 0 {
		outcome.Notes = append(outcome.Notes, finding.Note{Text: "the run was interrupted, and this is only what it had found", Urgent: true})
		return 0, errors.Join(err, o.publish(outcome, os.Stdout, i.version))
	} else if err != nil {
		return 0, err
	}
	if recording {
		if err := o.recordBaseline(reports, &outcome); err != nil {
			return 0, err
		}
	}
	return o.status(outcome), o.publish(outcome, os.Stdout, i.version)
}

// reportSettings returns the settings for the report as a whole, which are the first input's.
// That input's configuration must not let the others pass, though.
func reportSettings(tasks []task) *options {
	o := tasks[0].settings
	o.warnOnly = !slices.ContainsFunc(tasks, func(t task) bool { return !t.settings.warnOnly })
	if shared := slices.IndexFunc(tasks, func(t task) bool { return t.settings.chartConfig == "" }); shared >= 0 {
		o.strict = o.strict || tasks[shared].settings.strict
	}
	return o
}

// tasks finds the inputs that the arguments stand for. The first settings are those of the
// working folder.
func (i invocation) tasks(s *session, first *options, arguments []string) (tasks []task, left excluded, err error) {
	for _, argument := range arguments {
		deployed, inputs, err := i.find(s, first, argument)
		if err != nil {
			return nil, nil, err
		} else if deployed != nil {
			tasks, left = append(tasks, *deployed), append(left, deployed.deployment.plan.Excluded...)
		}
		for _, in := range inputs {
			// A chart's own file takes the place of the one above it, but cannot undo its exclude.
			// A mistake in that one is reported for the inputs that it is in force for.
			above, _ := i.settingsIn(source.Folder(in), withoutChartConfig)
			in, remains := left.from(in, above)
			if !remains {
				continue
			}
			o, err := i.settingsFor(source.Folder(in))
			if err != nil {
				return nil, nil, err
			}
			in.Chart = cmp.Or(in.Chart, o.chart)
			if err := s.files.Fetch(in, o.fetching()); err != nil {
				return nil, nil, err
			}
			tasks = append(tasks, task{input: in, settings: o})
		}
	}
	return tasks, left, nil
}

// checkAll returns the report of each job. Beside an error, it returns those that it has.
func (s *session) checkAll(tasks []task) (reports []finding.Report, err error) {
	// The CRDs in one file serve all inputs.
	var crds []map[string]any
	for _, t := range tasks {
		found, err := s.cache.CRDs(s.files, t.input)
		if err != nil {
			return nil, err
		}
		if crds = append(crds, found...); t.deployment != nil {
			crds = append(crds, t.deployment.plan.CRDs...)
		}
	}
	siblings := s.siblings(tasks)
	defer s.endProgress()
	matched, unchanged, checked := patternUse{}, 0, 0
	var unitKeys []string
	var unitReports []finding.Report
	for n, t := range tasks {
		if t.deployment != nil {
			if s.past != nil {
				unchanged += s.past.narrow(t)
			}
			keys, more, err := s.checkDeployment(t, crds, siblings)
			if err != nil {
				return nil, err
			}
			unitKeys, unitReports, checked = append(unitKeys, keys...), append(unitReports, more...), checked+len(t.deployment.plan.Units())
			continue
		} else if s.past != nil && !s.past.affects(t) {
			matched.add(t.settings.eachValues, true) // it was not looked for
			unchanged++
			continue
		}
		checked++
		s.progress(fmt.Sprintf("%s (%d of %d)", t.input, n+1, len(tasks)))
		job, err := s.job(t.settings, t.input)
		if err == nil && t.settings.cluster {
			job.Cluster.Client, err = s.connect(t.settings)
		}
		if err != nil {
			return nil, err
		}
		job.Cluster = job.Cluster.WithCRDs(crds, cluster.Chart)
		job.Siblings = siblings
		more, err := s.checkMatrix(job, t.settings, matched)
		if reports = append(reports, more...); err != nil {
			return reports, err
		}
		s.cache.ForgetChart(job.Files, job.Input.Chart, job.Helm)
	}
	unmatched := matched.report()
	tasks[0].settings.filter.Levels.Apply(&unmatched)
	if s.past != nil {
		reports = append(reports, s.past.note(unchanged, checked))
	}
	return slices.Concat(reports, []finding.Report{unmatched}, s.slots.arrange(unitKeys, unitReports)), nil
}
