package jobs

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"helm-validate/internal/base/crdspec"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/cluster"
	"helm-validate/internal/config"
	"helm-validate/internal/engine"
	"helm-validate/internal/engine/admission"
	"helm-validate/internal/finding"
	"helm-validate/internal/source"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/gitops"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// A Job is a job for the engine, together with where it came from.
type Job struct {
	engine.Job
	// Task is the index of the task that the job was made from.
	Task int
	// Unit is the release or folder that the job checks, if the task is a GitOps repository.
	Unit *gitops.Unit
	// Before is the same job at the revision of --since, with that revision's settings. It is nil for a new job.
	Before *Job

	// isUntracked is set if the job reads something whose earlier content is not known.
	isUntracked bool
	// hasNewRules is set if the job's settings or any CRD have changed since the revision of --since.
	hasNewRules bool
	// testValues names the file from the chart's own tests that gives the job its values, if any.
	testValues string
}

// eachValuesFile returns the file of --each-values that the job is for, or "".
func (j Job) eachValuesFile() string {
	label, _, _ := strings.Cut(j.Label, "--kube-version")
	return strings.TrimSpace(strings.TrimPrefix(label, "-f "))
}

// Name distinguishes the job from the other jobs of its task. It may be empty if the task has only one job.
func (j Job) Name() string {
	if j.Unit == nil {
		return j.Label
	}
	return strings.TrimSpace(j.Unit.Name + " " + j.Label)
}

// A List is all the jobs of a run.
type List struct {
	Jobs []Job
	// Changes are the names of the files under the command's arguments that differ from the revision of --since.
	Changes []string
	// Report holds the notes and findings that are about the list itself, and not about one job.
	finding.Report
}

// A lister builds a List.
type lister struct {
	*Session
	list List
	// crds and siblings come from all tasks, since a CRD in one input applies to every other.
	crds     []map[string]any
	siblings []engine.Sibling
	// releases are those of the projects, such as cert-manager, that the charts among the inputs install.
	releases deploy.ReleaseSet
	// dependencies holds the names of the charts that those charts depend on.
	dependencies map[string]bool
	// matched records whether each pattern of --each-values has matched a file for any input.
	matched map[string]bool
}

func newLister(s *Session) *lister {
	return &lister{Session: s, dependencies: map[string]bool{}, matched: map[string]bool{}}
}

// List expands tasks into jobs: one for each release, each file of --each-values and each Kubernetes
// version. It fetches what the settings name and connects to the cluster, but checks nothing.
func (s *Session) List(tasks ...Task) (List, error) {
	if s.since != nil {
		return s.listChanged(tasks)
	}
	return s.listAll(tasks)
}

func (s *Session) listAll(tasks []Task) (List, error) {
	l := newLister(s)
	if err := l.collectCRDs(tasks); err != nil {
		return List{}, err
	}
	var ofInputs, ofRepositories []Job
	for n, t := range tasks {
		jobs := &ofInputs
		if t.Repository != nil {
			jobs = &ofRepositories
		}
		more, err := l.jobsOf(t)
		if err != nil {
			return List{}, err
		}
		for _, job := range more {
			job.Task = n
			*jobs = append(*jobs, job)
		}
	}
	shareReleaseValues(ofInputs, tasks)
	l.list.Jobs = append(ofInputs, ofRepositories...)
	for _, pattern := range slices.Sorted(maps.Keys(l.matched)) {
		if !l.matched[pattern] {
			l.list.Findings = append(l.list.Findings, finding.Finding{
				Severity: finding.Warning, Rule: rule.EmptyInput,
				Cause:   finding.Cause{Rule: rule.EmptyInput, Text: pattern},
				Message: "--each-values " + pattern + " matches no file",
				Hint:    "it is tried in each chart's folder, and then in the working one",
			})
		}
	}
	if len(l.list.Findings) > 0 {
		tasks[0].Settings.Filter.Levels.Apply(&l.list.Report)
	}
	return l.list, nil
}

func (l *lister) collectCRDs(tasks []Task) error {
	for _, t := range tasks {
		switch {
		case t.Repository != nil:
			l.crds = append(l.crds, t.Repository.CRDs...)
		case len(t.Input.Manifests) == 0 && len(tasks) > 1:
			values, _ := l.layers(t.Settings.Values) // the chart's own job reports an error
			l.siblings = append(l.siblings, engine.NewSibling(t.Input.Chart, values))
			l.collectDependencies(t.Input.Chart)
		case !t.Settings.Operation.InPostRenderer: // a post-renderer has no other input to give CRDs to
			crds, err := l.Env.Cache.CRDs(l.Files, t.Input)
			if err != nil {
				return err
			}
			l.crds = append(l.crds, crds...)
		}
	}
	l.crds = crdspec.Distinct(l.crds)
	return nil
}

func (l *lister) collectDependencies(chart string) {
	// The chart's own job reports a Chart.yaml that cannot be read.
	text, _ := vfs.ReadFile(l.Files, filepath.Join(chart, "Chart.yaml"), vfs.MaxManifests)
	metadata, _, _ := yamldoc.Read(string(text))
	l.releases.AddChart(metadata)
	for _, dependency := range fieldpath.As[[]any](metadata, "dependencies") {
		// A chart that wraps another often has that chart's name.
		if name := fieldpath.As[string](dependency, "name"); name != filepath.Base(chart) {
			l.dependencies[name] = true
		}
	}
}

func (l *lister) jobsOf(t Task) ([]Job, error) {
	if t.Repository != nil {
		return l.repositoryJobs(t)
	}
	return l.inputJobs(t)
}

// inputJobs returns the jobs for a chart or for manifests.
func (l *lister) inputJobs(t Task) (jobs []Job, err error) {
	for _, pattern := range t.Settings.EachValues {
		l.matched[pattern] = l.matched[pattern] || t.isUnchanged // do not warn about a pattern that was not tried
	}
	if t.isUnchanged {
		return nil, nil
	}
	base, err := l.baseJob(t.Settings, t.Input)
	if err != nil {
		return nil, err
	}
	base.Label = t.Label
	t.isDependency = l.dependencies[filepath.Base(t.Input.Chart)]
	variants, err := l.forEachValues(base, t.Settings)
	if err != nil {
		return nil, err
	}
	variants, err = forEachVersion(t.Settings, variants...)
	for _, job := range variants {
		jobs = append(jobs, Job{Job: l.adjustFound(t, job)})
	}
	return jobs, err
}

// repositoryJobs returns the jobs for each unit of a repository. A unit uses the configuration
// file that is nearest to it.
func (l *lister) repositoryJobs(t Task) (jobs []Job, err error) {
	clusters, err := l.assignClusters(t.Repository)
	if err != nil {
		return nil, err
	}
	bases := map[*config.Settings][]engine.Job{}
	for _, unit := range t.Repository.Units() {
		o, err := l.sharedSettings(unit.Home)
		if err != nil {
			return nil, err
		}
		if bases[o] == nil {
			base, err := l.baseJob(o, engine.Input{})
			if err != nil {
				return nil, err
			}
			if o.Origin("helm-version") == config.Unset {
				base.Helm = 0 // use the controller's Helm, not the one that runs this plugin
			}
			if bases[o], err = forEachVersion(o, base); err != nil {
				return nil, err
			}
		}
		for _, base := range bases[o] {
			if client := base.Cluster.Client; client != nil && !clusters.Includes(unit, client) {
				base.Cluster.Client = nil
			}
			jobs = append(jobs, Job{Job: base, Unit: unit})
		}
	}
	l.list.Notes = append(l.list.Notes, t.Repository.DownloadNotes()...)
	return parallel.Map(jobs, func(base Job) Job { return Job{Job: base.Unit.Job(base.Job), Unit: base.Unit} }), nil
}

// baseJob translates settings into a job that has no values and no Kubernetes version yet.
func (l *lister) baseJob(o *config.Settings, in engine.Input) (job engine.Job, err error) {
	l.list.Notes = append(l.list.Notes, o.Notes...)
	known := cluster.Knowledge{
		ExtraAPIs: o.APIVersions, FeatureGates: o.FeatureGates, SchemaLocations: o.SchemaLocations,
		ProjectReleases: l.releases.Minors(),
	}
	job = engine.Job{
		Files: l.Files, Input: in, Helm: o.HelmVersion, Operation: o.Operation, Checks: o.Checks, Filter: o.Filter,
		Cluster: known.WithCRDs(l.crds, cluster.Chart), Siblings: l.siblings, Timeout: o.Timeout,
	}
	how := o.Fetching()
	how.Remote.Repo = "" // --repo is for the chart that is being checked
	for _, argument := range o.CRDs {
		found := make([]engine.Input, 1)
		if source.IsRemote(argument) {
			found[0], err = l.Files.FetchCached(argument, how)
		} else {
			found, err = l.fetch(argument, how)
		}
		if err != nil {
			return job, fmt.Errorf("--crds: %w", err)
		}
		job.CRDs = append(job.CRDs, found...)
	}
	if job.Checks.PodSecurity, err = admission.ParseLevel(o.PodSecurity); err != nil {
		return job, fmt.Errorf("--pod-security: %w", err)
	}
	for _, path := range o.ClusterFiles {
		found, err := source.Find(path, false)
		if err != nil {
			return job, fmt.Errorf("--cluster-file: %w", err)
		}
		job.ClusterFiles = append(job.ClusterFiles, found...)
	}
	if o.UpgradeFrom != "" {
		if job.Installed, err = l.fetch(o.UpgradeFrom, how); err != nil {
			return job, fmt.Errorf("--upgrade-from: %w", err)
		}
	}
	if job.Filter.Baseline, err = l.Baseline(o); err != nil {
		return job, err
	}
	job.Cluster.Client, err = l.clusterClient(o, &l.list)
	return job, err
}

// fetch returns the inputs that the value of a flag names, and downloads them if needed.
func (l *lister) fetch(argument string, how source.Fetching) ([]engine.Input, error) {
	how.Remote.Version = "" // --version is for the chart that is being checked
	found, err := source.Find(argument, false)
	for i := 0; i < len(found) && err == nil; i++ {
		err = l.Files.Fetch(&found[i], how)
	}
	return found, err
}

// forEachValues returns a job for each file of --each-values, or one job if there is no such file.
func (l *lister) forEachValues(base engine.Job, o *config.Settings) (jobs []engine.Job, err error) {
	if o.Operation.InPostRenderer {
		base.Values, _ = l.layers(o.Values) // Helm has used them already; they only help to locate findings
		base.ChartFinder = chartFinder{l.Loader.Caller.ChartArgument(), o.Fetching()}
		return []engine.Job{base}, nil
	}
	if base.Input.Chart == "" {
		return []engine.Job{base}, nil
	}
	valueSets := engine.ValueSets{}
	for _, pattern := range o.EachValues {
		files, err := config.EachValuesFiles(base.Input, pattern, l.Glob)
		if err != nil {
			return nil, fmt.Errorf("--each-values %s: %w", pattern, err)
		}
		for _, file := range files {
			if err := o.CheckEachValuesFile(file); err != nil {
				return nil, err
			}
			job := base
			job.Label = "-f " + filepath.ToSlash(file)
			job.OtherValues = valueSets
			if job.Values, err = l.layers(o.Values, file); err != nil {
				return nil, err
			}
			l.matched[pattern] = true
			valueSets.Add(job.Label, job.Values)
			jobs = append(jobs, job)
		}
	}
	if jobs == nil {
		base.Values, err = l.layers(o.Values)
		jobs = []engine.Job{base}
	}
	return jobs, err
}

// layers reads the values. Any extra files override those of -f.
func (s *Session) layers(values renderer.ValueFlags, extra ...string) ([]renderer.Layer, error) {
	values.Files = slices.Concat(values.Files, extra)
	values.Stdin = s.readStdin
	return values.Layers()
}

func (s *Session) readStdin() (string, error) {
	content, err := s.Files.Stdin()
	return string(content), err
}

// forEachVersion returns a copy of each job for each Kubernetes version in the settings.
func forEachVersion(o *config.Settings, bases ...engine.Job) (jobs []engine.Job, err error) {
	versions, from := o.KubeVersions()
	for _, stated := range versions {
		var version validate.KubeVersion // the zero value is the newest
		if stated != "" && stated != "master" {
			if version, err = validate.ParseKubeVersion(stated); err != nil {
				return nil, err
			}
		}
		for _, job := range bases {
			if stated != "" {
				job.Cluster = job.Cluster.WithVersion(version, from)
			}
			if len(versions) > 1 {
				job.Label = strings.TrimSpace(job.Label + " --kube-version " + job.Cluster.Version.Value.String())
			}
			jobs = append(jobs, job)
		}
	}
	return jobs, nil
}

// A chartFinder finds the chart of a post-renderer's manifests, starting from Helm's chart argument.
type chartFinder struct {
	argument string
	how      source.Fetching
}

func (f chartFinder) FindChart(name string) (*renderer.Chart, error) {
	return source.Origin(name, f.argument, f.how)
}
