package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"

	"helm-validate/internal/base/parallel"
	"helm-validate/internal/engine"
	"helm-validate/internal/finding"
	"helm-validate/internal/source"
	"helm-validate/validate"
)

// Run checks the jobs, and returns one report for each in the same order. After an error it still
// returns the reports that it has, and the others are empty.
func (s *Session) Run(ctx context.Context, jobs []Job) ([]finding.Report, error) {
	reports, users := make([]finding.Report, len(jobs)), chartUsers{}
	for _, job := range jobs {
		users.add(&job.Job)
	}
	var started atomic.Int64
	for _, batch := range batches(jobs) {
		_, err := parallel.Try(batch, func(i int) (_ struct{}, err error) {
			defer users.release(&jobs[i].Job, s.Env.Cache)
			name := cmp.Or(jobs[i].Name(), jobs[i].Input.String())
			s.Env.Progress(fmt.Sprintf("%s (%d of %d)", name, started.Add(1), len(jobs)))
			if reports[i], err = s.check(ctx, jobs[i]); err == nil && jobs[i].Before != nil {
				reports[i] = s.onlyNew(ctx, withoutPlan(jobs[i]), reports[i])
			} else if s.since != nil {
				reports[i].Findings = slices.DeleteFunc(reports[i].Findings, s.isOldAndHarmless)
			}
			if err == nil && jobs[i].Checks.Plan && jobs[i].Before != nil && jobs[i].Previous == nil {
				err = s.planIncomplete(ctx, jobs[i], &reports[i])
			}
			if len(jobs) > 1 {
				nameChanges(reports[i], jobs[i])
			}
			return struct{}{}, err
		})
		if err != nil {
			return reports, err
		}
	}
	return reports, nil
}

// withoutPlan returns a copy of a job with --plan turned off. The extra checks that onlyNew runs need only findings.
func withoutPlan(job Job) Job {
	before := *job.Before
	job.Before = &before
	job.Checks.Plan = false
	before.Checks.Plan = false
	return job
}

// planIncomplete replaces the plan in a job's report with that of an upgrade. It is for a job that was checked as an
// install, because some of its objects could not be built in one of the two revisions. Objects may then only seem to be
// created or deleted, so such a change is listed only if an edit explains it.
func (s *Session) planIncomplete(ctx context.Context, job Job, report *finding.Report) error {
	job.Previous = &job.Before.Job
	upgrade, err := s.check(ctx, job)
	report.Changes = slices.DeleteFunc(upgrade.Changes, func(c finding.Change) bool {
		return c.Action != finding.Update && len(c.Causes) == 0
	})
	report.Effects = upgrade.Effects
	report.Unplanned = max(upgrade.Unplanned, 1)
	return err
}

// nameChanges records in a job's changes and effects which job they belong to.
func nameChanges(report finding.Report, job Job) {
	name := job.Name()
	if job.Unit == nil {
		input := job.Input.String()
		if job.Input.Found {
			input = source.Folder(job.Input)
		}
		name = strings.TrimSpace(input + " " + name)
	}
	for i := range report.Changes {
		report.Changes[i].In = name
	}
	for i := range report.Effects {
		report.Effects[i].In = name
	}
}

// batches groups the indexes of the jobs that may run at the same time: those of one task and one Kubernetes version.
// Different versions run one after the other, because the API server's feature gates are global.
func batches(jobs []Job) (all [][]int) {
	type key struct {
		task    int
		version validate.KubeVersion
	}
	positions := map[key]int{}
	for i, job := range jobs {
		k := key{job.Task, job.Cluster.Version.Value}
		if _, known := positions[k]; !known {
			positions[k] = len(all)
			all = append(all, nil)
		}
		all[positions[k]] = append(all[positions[k]], i)
	}
	return all
}

func (s *Session) check(ctx context.Context, job Job) (finding.Report, error) {
	if ctx.Err() != nil {
		return finding.Report{}, context.Cause(ctx)
	}
	report, err := engine.Check(ctx, job.Job, s.Env)
	if job.Unit == nil {
		return report, err
	}
	_, inSettings := errors.AsType[engine.SettingsError](err)
	if err != nil && s.KeepGoing && ctx.Err() == nil && job.Input.Chart != "" && !inSettings {
		report, err = engine.Check(ctx, job.Unit.Failed(job.Job, err), s.Env)
	}
	report.Notes = append(report.Notes, job.Unit.Notes()...)
	return report, err
}

// chartUsers counts the unfinished jobs that need each chart, so that the cache does not hold all
// the charts of a large repository at once.
type chartUsers map[chartKey]*atomic.Int64

type chartKey struct {
	files fs.FS
	name  string
	helm  int
}

func (u chartUsers) add(job *engine.Job) {
	for ; job != nil; job = job.Previous {
		key := chartKey{job.Files, job.Input.Chart, job.Helm}
		u[key] = cmp.Or(u[key], new(atomic.Int64))
		u[key].Add(1)
	}
}

func (u chartUsers) release(job *engine.Job, cache *engine.Cache) {
	for ; job != nil; job = job.Previous {
		if u[chartKey{job.Files, job.Input.Chart, job.Helm}].Add(-1) == 0 {
			cache.ForgetChart(job.Files, job.Input.Chart, job.Helm)
		}
	}
}
