package analysis

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"helm-validate/internal/base/vfs"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/config"
	"helm-validate/internal/engine"
	"helm-validate/internal/jobs"
	"helm-validate/internal/source"
	"helm-validate/internal/source/gitops"
)

// A plan holds the jobs for an open file: those that the command would run on the file's chart or
// folder. It has no jobs for a file that is unrelated to Kubernetes.
type plan struct {
	jobs.List
	// covers reports whether another file has the same jobs.
	covers func(file string) bool

	*inquiry
	session *jobs.Session
	// files is the inquiry's snapshot, or a draft of fixes on top of it.
	files fs.FS
	tasks []jobs.Task
}

// plan returns the plan for the question's file. The plan's covers function is valid even after an error.
func (q *inquiry) plan(files fs.FS) (*plan, error) {
	session := jobs.NewSession(config.Loader{Arguments: q.Arguments, Files: files})
	session.Files.Stdin = func() ([]byte, error) { return nil, errors.New("an editor has no stdin to read") }
	session.Env.Cache.Recent = q.charts
	session.Env.Began = func() (ended func()) {
		q.running.Add(1)
		return q.running.Done
	}
	p := &plan{inquiry: q, session: session, files: files, covers: func(string) bool { return false }}
	if err := p.findTasks(); err != nil {
		return p, err
	}
	list, err := session.List(p.tasks...)
	p.Jobs = list.Jobs
	p.Notes = append(p.Notes, list.Notes...)
	return p, err
}

func (p *plan) findTasks() error {
	chart := source.ChartAround(p.files, p.File)
	vfs.Named(cmp.Or(p.Workspace, chart, filepath.Dir(p.File)), chart)
	switch {
	case chart == "" && filepath.Base(p.File) == config.FileName:
		_, err := p.session.Loader.Load(filepath.Dir(p.File))
		return err
	case p.addRepository(chart):
		return nil
	case chart != "":
		return p.addChart(chart)
	}
	if manifests := source.ManifestsBeside(p.files, p.File); manifests != nil {
		p.covers = func(file string) bool { return slices.Contains(manifests, file) }
		return p.add(engine.Input{Manifests: manifests, Found: true})
	}
	return p.addChartsOfValues()
}

// addRepository reports whether kustomize, Flux or Argo CD deploys the open file or its chart. If so, it adds the
// task that checks that deployment.
func (p *plan) addRepository(chart string) bool {
	subjectOf := func(file, chart string) string {
		if chart == "" || source.IsValuesOf(chart, file) {
			return file
		}
		return chart
	}
	subject := subjectOf(p.File, chart)
	o, _ := p.session.Loader.Load(filepath.Dir(subject)) // an error in the settings is reported later
	find := func() bool {
		repository, covers := gitops.Around(p.session.Request(subject, o), p.Workspace)
		if repository != nil {
			p.tasks = append(p.tasks, jobs.Task{Repository: repository, Settings: o})
			p.covers = func(file string) bool { return covers(subjectOf(file, source.ChartAround(p.files, file))) }
		}
		return repository != nil
	}
	if chart == "" && gitops.MayLead(p.files, p.File) {
		return find()
	}
	return p.misses.search(p.inquiry.files, subject, find)
}

// addChart adds the task for a chart. If the open file is a values file that the settings do not name, that file is
// applied on top of the configured values files.
func (p *plan) addChart(chart string) error {
	err := p.add(engine.Input{Chart: chart})
	isExtra := func(file string) bool {
		return len(p.tasks) > 0 && source.IsValuesOf(chart, file) && !usesValues(p.tasks[0], file)
	}
	if isExtra(p.File) {
		o := p.tasks[0].Settings
		o.Values.Files = append(o.Values.Files, p.File)
		o.EachValues = nil
	} else {
		p.covers = func(file string) bool { return source.ChartAround(p.files, file) == chart && !isExtra(file) }
	}
	return err
}

// addChartsOfValues adds a task for each chart whose settings name the open file as values.
func (p *plan) addChartsOfValues() error {
	if !yamldoc.IsFileName(p.File) {
		return nil
	}
	top := cmp.Or(checkoutAround(p.File), p.Workspace)
	if file := p.session.Loader.Find(filepath.Dir(p.File)); top == "" && file != "" {
		top = filepath.Dir(file)
	}
	for _, chart := range source.ChartsUnder(p.files, top) {
		in := engine.Input{Chart: chart}
		if o, _ := p.session.Loader.Load(chart); usesValues(jobs.Task{Input: in, Settings: o}, p.File) {
			if err := p.add(in); err != nil {
				return err
			}
		}
	}
	return nil
}

// add adds the task for an input, or a note if the input is excluded.
func (p *plan) add(in engine.Input) error {
	var excluded jobs.Excluded
	task, err := p.session.NewTask(in, &excluded)
	if task == nil {
		p.Notes = append(p.Notes, excluded.Notes(false)...)
		return err
	}
	p.tasks = append(p.tasks, *task)
	return nil
}

// checkoutAround returns the top folder of the git checkout that contains a file, or "".
func checkoutAround(file string) string {
	for folder := filepath.Dir(file); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if config.IsCheckout(folder) {
			return folder
		}
	}
	return ""
}

// usesValues reports whether a file is one of a task's values files.
func usesValues(t jobs.Task, file string) bool {
	open, _ := os.Stat(file) // SameFile is false for nil
	return slices.ContainsFunc(t.ValuesFiles(), func(name string) bool {
		path, _ := filepath.Abs(name) // it fails only without a working folder
		named, _ := os.Stat(name)
		return path == file || os.SameFile(named, open)
	})
}
