package cli

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"helm-validate/internal/base/vfs"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/engine"
	"helm-validate/internal/finding"
	"helm-validate/internal/lsp/analysis"
	"helm-validate/internal/source"
	"helm-validate/internal/source/gitops"
)

// A planner finds the jobs for a file that is open in an editor. They are those that the
// command would run on the file's chart or folder.
type planner struct {
	invocation
	analysis.Subject
	analysis.Plan
	session *session
}

func (i invocation) planForEditor(subject analysis.Subject) (analysis.Plan, error) {
	i.files = subject.Files
	p := &planner{invocation: i, Subject: subject, session: newSession()}
	p.session.files.Base, p.session.cache.Charts = subject.Files, subject.Charts
	p.session.files.Stdin = func() ([]byte, error) { return nil, errors.New("an editor has no stdin to read") }
	err := p.plan()
	return p.Plan, err
}

func (p *planner) plan() error {
	chart := source.ChartAround(p.Files, p.File)
	vfs.Named(cmp.Or(p.Workspace, chart, filepath.Dir(p.File)), chart)
	if chart == "" && filepath.Base(p.File) == configName {
		_, err := p.settingsFor(filepath.Dir(p.File))
		return err
	} else if deployed, err := p.planDeployment(chart); deployed {
		return err
	} else if chart != "" {
		return p.planChart(chart)
	} else if manifests := source.ManifestsBeside(p.Files, p.File); manifests != nil {
		return p.planManifests(manifests)
	}
	return p.planValues()
}

// planDeployment checks a file, or the chart that it is in, as kustomize, Flux or Argo CD
// uses it, if any does.
func (p *planner) planDeployment(chart string) (deployed bool, err error) {
	subjectOf := func(file, chart string) string {
		if chart == "" || source.IsValuesOf(chart, file) {
			return file
		}
		return chart
	}
	subject := subjectOf(p.File, chart)
	o, _ := p.settingsFor(filepath.Dir(subject)) // a mistake in them is met again below
	o.forEditor(p.Files)
	request := gitops.Request{Files: p.session.files, Name: subject, Excludes: o.filter.Exclude.Cover, Charts: p.session.chartStore(o), Began: p.Began}
	var plan *gitops.Plan
	var covers func(name string) bool
	find := func() bool {
		plan, covers = gitops.Around(request, p.Workspace)
		return plan != nil
	}
	if chart == "" && gitops.MayLead(p.Files, p.File) {
		deployed = find()
	} else {
		deployed = p.Search(subject, find)
	}
	if !deployed {
		return false, nil
	}
	p.Covers = func(file string) bool { return covers(subjectOf(file, source.ChartAround(p.Files, file))) }
	return true, p.addUnits(plan)
}

func (p *planner) addUnits(plan *gitops.Plan) error {
	settingsFor, bases := p.settingsByFile(), map[*options][]engine.Job{}
	for _, unit := range plan.Units() {
		o, err := settingsFor(unit.Home)
		if err == nil && bases[o] == nil {
			if err = p.adapt(o); err == nil {
				bases[o], err = p.session.baseJobs(o, plan.CRDs)
			}
		}
		if err != nil {
			return err
		}
		for _, base := range bases[o] {
			job := unit.Job(base)
			p.Jobs = append(p.Jobs, analysis.Job{Job: job, Name: strings.TrimSpace(unit.Name + " " + job.Label)})
		}
		p.Notes = append(p.Notes, unit.Notes()...)
	}
	return nil
}

// planChart lays a values file that the settings do not name on top of those that they do.
func (p *planner) planChart(chart string) error {
	in := engine.Input{Chart: chart}
	o, err := p.settingsOf(in)
	isExtra := func(file string) bool { return o != nil && source.IsValuesOf(chart, file) && !namesValues(o, in, file) }
	if isExtra(p.File) {
		o.values.Files, o.eachValues = append(o.values.Files, p.File), nil
	} else {
		p.Covers = func(file string) bool { return source.ChartAround(p.Files, file) == chart && !isExtra(file) }
	}
	if err != nil || o == nil {
		return err
	}
	return p.add(in, o)
}

func (p *planner) planManifests(manifests []string) error {
	p.Covers = func(file string) bool { return slices.Contains(manifests, file) }
	in := engine.Input{Manifests: manifests, Found: true}
	o, err := p.settingsOf(in)
	if err != nil || o == nil {
		return err
	}
	var left excluded
	in, _ = left.from(in, o)
	return p.add(in, o)
}

// planValues looks for the charts whose settings name a file.
func (p *planner) planValues() error {
	if !yamldoc.IsFileName(p.File) {
		return nil
	}
	top := cmp.Or(checkoutAround(p.File), p.Workspace)
	if config, _ := findConfig(p.Files, filepath.Dir(p.File), withChartConfig); top == "" && config != "" {
		top = filepath.Dir(config)
	}
	for _, chart := range source.ChartsUnder(p.Files, top) {
		in := engine.Input{Chart: chart}
		if o, _ := p.settingsFor(chart); !namesValues(o, in, p.File) {
			continue
		}
		o, err := p.settingsOf(in)
		if err == nil && o != nil {
			err = p.add(in, o)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func checkoutAround(file string) string {
	for folder := filepath.Dir(file); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if isCheckout(folder) {
			return folder
		}
	}
	return ""
}

// namesValues reports whether a file is among the values that settings give a chart.
func namesValues(o *options, in engine.Input, file string) bool {
	return slices.ContainsFunc(valuesFilesOf([]task{{input: in, settings: o}}), func(name string) bool {
		path, _ := filepath.Abs(name) // without a working folder, a relative name is no file
		named, errNamed := os.Stat(name)
		open, errOpen := os.Stat(file)
		return path == file || errNamed == nil && errOpen == nil && os.SameFile(named, open)
	})
}

// settingsOf returns none for an input that is excluded.
func (p *planner) settingsOf(in engine.Input) (*options, error) {
	var left excluded
	above, _ := p.settingsIn(source.Folder(in), withoutChartConfig)
	if _, remains := left.from(in, above); !remains {
		p.Notes = append(p.Notes, left.notes(false)...)
		return nil, nil
	}
	o, err := p.settingsFor(source.Folder(in))
	if err != nil {
		return nil, err
	}
	return o, p.adapt(o)
}

// adapt makes settings fit for an editor, and reads their baseline.
func (p *planner) adapt(o *options) (err error) {
	for _, note := range o.forEditor(p.Files) {
		p.Notes = append(p.Notes, finding.Note{Text: note, Urgent: true})
	}
	if _, errStat := fs.Stat(p.Files, o.baseline); errStat == nil { // only the command records a missing one
		o.filter.Baseline, err = o.readBaseline()
	}
	return err
}

func (p *planner) add(in engine.Input, o *options) error {
	base, err := p.session.job(o, in)
	if err != nil {
		return err
	}
	for _, pattern := range o.eachValues {
		_, _ = fs.Stat(p.Files, filepath.Dir(pattern)) // so that a new file there is noticed
	}
	jobs, err := p.session.forEachValues(base, o, patternUse{})
	if err != nil {
		return err
	}
	versions, _ := o.versions()
	for _, version := range versions {
		for _, job := range jobs {
			if job, err = o.forVersion(job, version); err != nil {
				return err
			}
			p.Jobs = append(p.Jobs, analysis.Job{Job: job, Name: job.Label})
		}
	}
	return nil
}
