package jobs

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"helm-validate/internal/base/panics"
	"helm-validate/internal/config"
	"helm-validate/internal/engine"
	"helm-validate/internal/finding"
	"helm-validate/internal/source"
	"helm-validate/internal/source/charts"
	"helm-validate/internal/source/clones"
	"helm-validate/internal/source/gitops"
)

// A Task is one thing to check, with its settings: either an Input or a Repository.
type Task struct {
	Input engine.Input
	// Searched is the folder that the user named, if the Input was found somewhere under it.
	Searched string
	// Repository is what kustomize, Flux or Argo CD deploys, and Request is the request that discovered it.
	Repository *gitops.Plan
	Request    gitops.Request
	Settings   *config.Settings
	// Label is set for a release that the configuration lists, and distinguishes it from the others of its chart.
	Label   string
	release config.Release

	// isUnchanged is set if --since skips the input, which then only supplies CRDs to the others.
	isUnchanged bool
	// isDependency is set for a chart that the chart of another task lists under dependencies.
	isDependency bool
}

func (t Task) folder() string {
	if t.Repository != nil {
		return t.Repository.Folder
	}
	return source.Folder(t.Input)
}

// ValuesFiles returns the names of the files that hold the task's values.
func (t Task) ValuesFiles() []string {
	files := slices.Clone(t.Settings.Values.Files)
	if t.Repository != nil {
		files = append(files, t.Repository.ValuesFiles()...)
	}
	for _, pattern := range t.Settings.EachValues {
		matches, _ := config.EachValuesFiles(t.Input, pattern, filepath.Glob) // List reports a bad pattern
		files = append(files, matches...)
	}
	return files
}

// Find returns the tasks for the command's arguments, and notes about what it left out. It
// downloads the charts that the arguments name. The settings are those of the working folder.
func (s *Session) Find(o *config.Settings, arguments []string) (tasks []Task, notes []finding.Note, err error) {
	var excluded Excluded
	s.arguments = arguments
	for _, argument := range arguments {
		var inputs []engine.Input
		releases, err := s.releaseTasks(argument)
		if err != nil {
			return nil, nil, err
		}
		if t, err := s.findRepository(o, argument, releases); err != nil {
			return nil, nil, err
		} else if t != nil {
			tasks = append(tasks, *t)
			inputs = t.Repository.Inputs
			excluded = append(excluded, t.Repository.Excluded...)
			notes = append(notes, t.repositoryNotes()...)
		} else if inputs, err = source.Find(argument, o.Remote.Repo != ""); err != nil {
			return nil, nil, err
		}
		tasks = append(tasks, releases...)
		inputs, skipped := withoutFixtures(argument, withoutReleased(inputs, releases))
		notes = append(notes, skipped...)
		for _, in := range inputs {
			t, err := s.NewTask(in, &excluded)
			if t != nil {
				t.Searched = searchedFolder(argument, in)
				t.Input.Chart = cmp.Or(t.Input.Chart, t.Settings.Chart)
				err = s.Files.Fetch(&t.Input, t.Settings.Fetching())
				tasks = append(tasks, *t)
			}
			if err != nil {
				return nil, nil, err
			}
		}
	}
	if len(tasks) > 0 {
		err = s.openSince(tasks[0].Settings, tasks[0].folder())
	}
	return tasks, append(excluded.Notes(len(tasks) == 0), notes...), err
}

// NewTask returns the task for a chart or for manifests, or nil if the configuration excludes the
// whole input. It adds the files that it leaves out to excluded.
func (s *Session) NewTask(in engine.Input, excluded *Excluded) (*Task, error) {
	// A chart's own configuration file replaces the one above it, but cannot undo its exclude.
	// A mistake in the file above is only reported for the inputs that use that file.
	loader, folder := s.Loader, source.Folder(in)
	loader.SkipChartFile = true
	above, _ := loader.Load(folder)
	exclude := func(name string) bool {
		covered := name != engine.Stdin && above.Filter.Exclude.Cover(name)
		if covered {
			*excluded = append(*excluded, name)
		}
		return covered
	}
	if in.Chart == "" {
		in.Manifests = slices.DeleteFunc(slices.Clone(in.Manifests), exclude)
	}
	if in.String() == "" || in.Chart != "" && exclude(in.Chart) {
		return nil, nil
	}
	o, err := s.Loader.Load(source.Folder(in))
	if err != nil {
		return nil, err
	}
	return &Task{Input: in, Settings: o}, nil
}

// Excluded lists the charts and manifests that the configuration excludes.
type Excluded []string

// Notes returns a note that names the excluded inputs, or nil if there are none.
func (e Excluded) Notes(urgent bool) []finding.Note {
	if len(e) == 0 {
		return nil
	}
	subject := e[0] + " was"
	if len(e) > 1 {
		subject = fmt.Sprintf("%s and %d more were", e[0], len(e)-1)
	}
	return []finding.Note{{Text: subject + " not checked, because it is listed under exclude", Urgent: urgent}}
}

// findRepository returns the task for an argument that kustomize, Flux or Argo CD deploys, or for the Applications and
// similar objects that a chart renders. It returns nil if nothing is deployed in those ways.
func (s *Session) findRepository(first *config.Settings, argument string, releases []Task) (*Task, error) {
	info, err := os.Stat(argument)
	if err != nil || first.Chart != "" || source.IsChartFile(argument) {
		return nil, nil //nolint:nilerr // source.Find reports a missing file
	}
	folder := argument
	if !info.IsDir() {
		folder = filepath.Dir(argument)
	}
	o, errSettings := s.Loader.Load(folder)
	request := s.Request(argument, o)
	if releases == nil && source.IsChartFolder(argument) {
		releases = []Task{{Input: engine.Input{Chart: argument}, Settings: o}}
	}
	request.Installs = s.installsOf(releases...)
	if errSettings != nil {
		request.Charts, request.Sources, request.Installs = nil, nil, nil
	} else if err := s.openSince(o, folder); err != nil {
		return nil, err
	}
	if s.since != nil {
		request.Changed = s.since.hasChanged
		request.SkipsUnchanged = !o.Cluster // every build is needed to tell which units go to the cluster
	}
	plan, err := discover(request)
	if plan == nil {
		return nil, err // a mistake in the settings is only reported for the inputs that use them
	}
	return &Task{Repository: plan, Request: request, Settings: o}, errSettings
}

// Request returns the request that searches a file or folder for what it deploys.
func (s *Session) Request(name string, o *config.Settings) gitops.Request {
	remote := o.Fetching().Remote
	store := s.stores.Get(fmt.Sprint(o.FetchCharts, remote), func() *charts.Store {
		return charts.NewStore(remote, o.FetchCharts)
	})
	sources := s.clones.Get(fmt.Sprint(o.Sources), func() *clones.Store { return &clones.Store{Settings: o.Sources} })
	return gitops.Request{
		Files: s.Files, Name: name, Charts: store, Excludes: o.Filter.Exclude.Cover, Environment: o.Environment,
		Timeout: o.Timeout, Progress: s.Env.Progress, Began: s.Env.Began, Sources: sources,
	}
}

// discover runs [gitops.Discover] under a [Guard], because discovery renders the charts that declare Applications.
func discover(request gitops.Request) (*gitops.Plan, error) {
	ctx, stop := Guard()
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

// Reload forgets what was read and searches each repository again, after files have been edited.
func (s *Session) Reload(tasks []Task) {
	s.Env.Cache = &engine.Cache{}
	for i, t := range tasks {
		if t.Repository != nil {
			tasks[i].Repository = cmp.Or(gitops.Discover(t.Request), &gitops.Plan{})
		}
	}
}

// repositoryNotes says what the search left out, and which of the user's settings do not apply.
func (t Task) repositoryNotes() []finding.Note {
	if !hasValues(t.Settings.Values) || source.IsChartFolder(t.Request.Name) || len(t.Repository.ValuesFiles()) == 0 {
		return t.Repository.Notes
	}
	text := "-f and --set were not given to the releases of Flux and Argo CD, which have their own values"
	return append(slices.Clip(t.Repository.Notes), finding.Note{Text: text})
}
