package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"helm-validate/internal/base/panics"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/cluster"
	"helm-validate/internal/engine"
	"helm-validate/internal/finding"
	"helm-validate/internal/report"
	"helm-validate/internal/source"
	"helm-validate/internal/source/charts"
	"helm-validate/internal/source/gitops"
)

// A deployment is what kustomize, Flux or Argo CD makes of an argument.
type deployment struct {
	request gitops.Request
	plan    *gitops.Plan
	// settingsFor gives each unit the configuration that is nearest to it.
	settingsFor func(folder string) (*options, error)
}

// find returns what an argument stands for: a deployment, if it has one, and the other inputs.
func (i invocation) find(s *session, first *options, argument string) (*task, []engine.Input, error) {
	if info, err := os.Stat(argument); err == nil && first.chart == "" && !source.IsChartFolder(argument) && !source.IsChartFile(argument) {
		folder := argument
		if !info.IsDir() {
			folder = filepath.Dir(argument)
		}
		// A mistake in the settings is reported for the inputs that they are in force for.
		o, err := i.settingsFor(folder)
		request := gitops.Request{Files: s.files, Name: argument, Excludes: o.filter.Exclude.Cover, Progress: s.progress}
		if request.Charts = s.chartStore(o); err != nil {
			request.Charts = nil
		}
		if plan, errPlan := discover(request); errPlan != nil {
			return nil, nil, errPlan
		} else if plan != nil {
			return &task{settings: o, deployment: &deployment{request, plan, i.settingsByFile()}}, plan.Inputs, err
		}
	}
	inputs, err := source.Find(argument, first.remote.Repo != "")
	return nil, inputs, err
}

// discover is guarded as a check is, since it renders the charts that declare Applications.
func discover(request gitops.Request) (*gitops.Plan, error) {
	ctx, stop := guard()
	defer stop()
	var plan *gitops.Plan
	done := make(chan *panics.Error, 1)
	go func() { done <- panics.Catch(func() { plan = gitops.Discover(request) }) }()
	select {
	case caught := <-done:
		if caught != nil {
			return nil, caught
		}
		return plan, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (s *session) chartStore(o *options) *charts.Store {
	store, _ := s.stores.Do(fmt.Sprint(o.fetchCharts, o.fetching().Remote), func() (*charts.Store, error) {
		return charts.NewStore(o.fetching().Remote, o.fetchCharts), nil
	})
	return store
}

// settingsByFile is settingsFor for very many folders, most of which have the same file.
func (i invocation) settingsByFile() func(folder string) (*options, error) {
	byFolder, byFile := map[string]*options{}, map[string]*options{}
	return func(folder string) (_ *options, err error) {
		if byFolder[folder] == nil {
			file, _ := findConfig(i.files, folder, withChartConfig)
			if byFile[file] == nil {
				if byFile[file], err = i.settingsFor(folder); err != nil {
					return nil, err
				}
			}
			byFolder[folder] = byFile[file]
		}
		return byFolder[folder], nil
	}
}

// A unitCheck is one unit, for one version of Kubernetes.
type unitCheck struct {
	unit *gitops.Unit
	base engine.Job
	// round is the version's place among the unit's own. Versions take turns, as feature gates are global.
	round int
}

// checkDeployment returns a report for each unit and each version, under a key that stays the
// same when --fix has edited the files.
func (s *session) checkDeployment(t task, crds []map[string]any, siblings []engine.Sibling) (keys []string, reports []finding.Report, err error) {
	checks, err := s.unitChecks(t, crds)
	if err != nil {
		return nil, nil, err
	}
	ctx, stop := guard()
	defer stop()
	var started atomic.Int64
	slices.SortStableFunc(checks, func(a, b unitCheck) int { return a.round - b.round })
	reports, err = parallel.Try(checks, func(c unitCheck) (finding.Report, error) {
		s.progress(fmt.Sprintf("%s (%d of %d)", c.unit.Name, started.Add(1), len(checks)))
		c.base.Siblings = siblings
		return checkUnit(ctx, c, s.env())
	})
	for _, c := range checks {
		keys = append(keys, fmt.Sprint(t.deployment.request.Name, "\n", c.unit.Name, "\n", c.round))
	}
	return keys, reports, err
}

func checkUnit(ctx context.Context, c unitCheck, env engine.Env) (finding.Report, error) {
	if ctx.Err() != nil {
		return finding.Report{}, context.Cause(ctx)
	}
	job := c.unit.Job(c.base)
	report, err := engine.Check(ctx, job, env)
	if _, isOfSettings := errors.AsType[engine.SettingsError](err); err != nil && ctx.Err() == nil && job.Input.Chart != "" && !isOfSettings {
		report, err = engine.Check(ctx, c.unit.Failed(job, err), env)
	}
	report.Notes = append(report.Notes, c.unit.Notes()...)
	return report, err
}

func (s *session) unitChecks(t task, crds []map[string]any) (checks []unitCheck, err error) {
	bases := map[*options][]engine.Job{}
	for _, unit := range t.deployment.plan.Units() {
		o, err := t.deployment.settingsFor(unit.Home)
		if err == nil && bases[o] == nil {
			o.filter.Baseline = t.settings.filter.Baseline
			bases[o], err = s.baseJobs(o, crds)
		}
		if err != nil {
			return nil, err
		}
		for round, base := range bases[o] {
			checks = append(checks, unitCheck{unit, base, round})
		}
	}
	return checks, nil
}

// baseJobs returns what the settings say of all units, for each version.
func (s *session) baseJobs(o *options, crds []map[string]any) (jobs []engine.Job, err error) {
	base, err := s.job(o, engine.Input{})
	if err == nil && o.cluster {
		base.Cluster.Client, err = s.connect(o)
	}
	if err != nil {
		return nil, err
	}
	if base.Cluster = base.Cluster.WithCRDs(crds, cluster.Chart); o.origins["helm-version"] == unset {
		base.Helm = 0 // which Helm has called us says nothing of the controller's
	}
	versions, from := o.versions()
	for _, version := range versions {
		job := base
		if job.Cluster, err = withVersion(job.Cluster, version, from); err != nil {
			return nil, err
		} else if len(versions) > 1 {
			job.Label = "--kube-version " + job.Cluster.Version.Value.String()
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

// slots keeps the reports of deployments in one order, although a fix may add or end a unit.
type slots map[string]int

func (s slots) arrange(keys []string, reports []finding.Report) []finding.Report {
	places, seen := make([]int, len(keys)), map[string]int{}
	for i, key := range keys {
		seen[key]++
		key = fmt.Sprint(key, "\n", seen[key])
		if _, isKnown := s[key]; !isKnown {
			s[key] = len(s)
		}
		places[i] = s[key]
	}
	arranged := make([]finding.Report, len(s))
	for i, place := range places {
		arranged[place] = reports[i]
	}
	return arranged
}

// conclude makes one report of all. That of a repository is folded to fit on a screen.
func conclude(tasks []task, reports []finding.Report, notes []finding.Note) finding.Report {
	outcome := finding.Combine(append(slices.Clip(reports), finding.Report{Notes: notes})...)
	if tasks[0].settings.verbose || !slices.ContainsFunc(tasks, func(t task) bool { return t.deployment != nil }) {
		return outcome
	}
	return report.Fold(outcome)
}

// notes say what the plan has left out, and which of the user's settings it has no use for.
func (d *deployment) notes(o *options) []finding.Note {
	notes := slices.Clone(d.plan.Notes)
	v := o.values
	if len(slices.Concat(v.Files, v.Set, v.SetString, v.SetJSON, v.SetFile, v.SetLiteral)) > 0 && len(d.plan.ValuesFiles()) > 0 {
		notes = append(notes, finding.Note{Text: "-f and --set were not given to the releases of Flux and Argo CD, which have their own values"})
	}
	return notes
}
