package jobs

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/config"
	"helm-validate/internal/engine"
	"helm-validate/internal/engine/ignore"
	"helm-validate/internal/source"
	"helm-validate/internal/source/revision"
)

// This file makes the jobs that the same command would have had at the revision that --since names.

// sessionAt returns a session that reads the files and the settings of a revision. o holds the current settings.
func (s *Session) sessionAt(r *revision.Revision, o *config.Settings) *Session {
	loader := s.Loader
	loader.Files = r.Files
	earlier := NewSession(loader)
	earlier.Files.Stdin = s.Files.Stdin
	earlier.Glob = func(pattern string) ([]string, error) { return fs.Glob(r.Files, filepath.ToSlash(pattern)) }
	earlier.Baseline = func(was *config.Settings) (*ignore.Baseline, error) {
		baseline, _ := ignore.ReadBaseline(r.Files, was.Baseline) // there may have been none
		return baseline, nil
	}
	earlier.adjust = func(was *config.Settings) {
		was.Values.FS = r.Files
		was.Values.Files = formerNames(r, was.Values.Files)
		// Only the current settings may cause a download or name a cluster. The earlier jobs use the current jobs'
		// client.
		was.Cluster, was.FetchCharts = false, o.FetchCharts
		was.CRDs = slices.DeleteFunc(was.CRDs, func(name string) bool {
			return source.IsRemote(name) && !slices.Contains(o.CRDs, name)
		})
		was.SchemaLocations = slices.DeleteFunc(was.SchemaLocations, func(location string) bool {
			return strings.Contains(location, "://") && !slices.Contains(o.SchemaLocations, location)
		})
		// Schemas can only be read in their current version. If they have changed, leave them out of the earlier job,
		// so that every finding from them counts as new.
		if slices.ContainsFunc(schemaFolders(was), r.Changed) {
			was.SchemaLocations = nil
		}
	}
	return earlier
}

// formerNames returns the names that files had at a revision, and leaves out the files that are new.
func formerNames(r *revision.Revision, names []string) (former []string) {
	for _, name := range names {
		if name = r.Former(name); exists(r.Files, name) || !r.Changed(name) {
			former = append(former, name)
		}
	}
	return former
}

func exists(files fs.FS, name string) bool {
	_, err := fs.Stat(files, name)
	return err == nil
}

// earlierTask returns the task of a chart or of manifests as it was at the revision. The task's input is empty if the
// files did not exist then.
func (s *Session) earlierTask(t Task) Task {
	r, in := s.since.Revision, t.Input
	t.Input = engine.Input{Found: in.Found}
	t.Settings, _ = s.since.earlier.sharedSettings(r.Former(source.Folder(in))) // valid settings still apply
	if t.Label != "" {
		t.Settings = t.Settings.ForRelease(t.release)
	}
	switch chart := r.Former(in.Chart); {
	case in.Chart != "" && len(in.Manifests) > 0: // rendered manifests have no earlier version
	case in.Chart != "":
		if exists(r.Files, path.Join(chart, "Chart.yaml")) || source.IsChartFile(chart) && exists(r.Files, chart) {
			t.Input.Chart = chart
		}
	case in.Found:
		// A file that is still there, but is not among the current manifests, has been excluded.
		t.Input.Manifests = slices.DeleteFunc(s.earlierManifests(r.Former(source.Folder(in))), func(name string) bool {
			return exists(s.Files, name) && !slices.Contains(in.Manifests, name)
		})
	default:
		t.Input.Manifests = slices.DeleteFunc(formerNames(r, in.Manifests), func(name string) bool {
			return !exists(r.Files, name)
		})
	}
	return t
}

// earlierManifests returns the YAML and JSON files that a folder had at the revision.
func (s *Session) earlierManifests(folder string) (names []string) {
	entries, _ := fs.ReadDir(s.since.Files, folder) // a new folder had none
	for _, entry := range entries {
		if !entry.IsDir() && yamldoc.IsFileName(entry.Name()) && !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, filepath.Join(folder, entry.Name()))
		}
	}
	return names
}

// pair sets Job.Before on each job that existed at the revision. earlier[i] is the earlier version of the task now[i].
func (s *Session) pair(jobs []Job, now, earlier []Task) {
	l := newLister(s.since.earlier)
	l.Env = s.Env
	isNew := func(t Task) bool { return t.Repository == nil && t.Input.String() == "" }
	_ = l.collectCRDs(slices.DeleteFunc(slices.Clone(earlier), isNew)) // the current jobs report errors

	candidates := map[subject][]Job{}
	for i, t := range earlier {
		if isNew(t) {
			continue
		}
		listed, _ := l.jobsOf(t) // what cannot be listed at the revision counts as new
		for _, job := range listed {
			candidates[subject{i, job.Unit}] = append(candidates[subject{i, job.Unit}], job)
		}
	}
	for i := range jobs {
		job, key, isUpgrade := &jobs[i], subject{task: jobs[i].Task}, true
		if job.Unit != nil {
			key.unit, isUpgrade = job.Unit.Earlier()
		}
		if job.Before = s.counterpart(*job, candidates[key]); job.Before == nil {
			continue
		}
		job.Checks.UnreadDefaults = job.Unit == nil
		job.Before.Checks.UnreadDefaults = job.Unit == nil
		job.Before.Cluster.Client = job.Cluster.Client
		job.Before.Checks.Images = false // look up only the images that the change adds
		if job.Unit == nil && job.Input.Chart == "" {
			job.Operation.Prune, job.Before.Operation.Prune = true, true
		}
		if isUpgrade {
			job.Previous = &job.Before.Job
		}
		if job.Unit == nil {
			job.isUntracked = !s.isTracked(now[job.Task])
		} else {
			job.isUntracked = slices.ContainsFunc(job.Unit.Reads(), s.since.isUntracked)
		}
	}
}

// counterpart returns the earlier job with the same file of --each-values and, if there is one, the same version of
// Kubernetes. A new values file is a new release, and has no earlier job.
func (s *Session) counterpart(job Job, earlier []Job) (found *Job) {
	file := s.since.Former(job.eachValuesFile())
	for _, other := range earlier {
		isSameVersion := other.Cluster.Version.Value == job.Cluster.Version.Value
		if other.eachValuesFile() == file && (found == nil || isSameVersion) {
			found = &other
		}
	}
	return found
}

// removedFolders returns a job for each folder of plain manifests that has been deleted, so that the user is warned
// about data that would be deleted with it.
func (s *Session) removedFolders(changes []string, now, earlier []Task) (jobs []Job, err error) {
	if slices.ContainsFunc(now, func(t Task) bool { return t.Repository != nil }) {
		return nil, nil // in a GitOps repository, the controllers decide what is deleted
	}
	seen := map[string]bool{}
	for _, t := range slices.Concat(now, earlier) {
		for _, name := range t.Input.Manifests {
			seen[filepath.Dir(name)] = true
		}
	}
	l := &lister{Session: s}
	for _, name := range changes {
		folder := filepath.Dir(name)
		if seen[folder] || exists(s.Files, name) || isHidden(name) || chartAround(s.since.Files, name) != "" {
			continue
		}
		seen[folder] = true
		o, err := s.sharedSettings(folder)
		if err != nil {
			return nil, err
		}
		manifests := slices.DeleteFunc(s.earlierManifests(folder), o.Filter.Exclude.Cover)
		if len(manifests) == 0 {
			continue
		}
		base, err := l.baseJob(o, engine.Input{})
		if err != nil {
			return nil, err
		}
		base.Operation.Prune = true
		before := Job{Job: base}
		before.Files, before.Input = s.since.earlier.Files, engine.Input{Manifests: manifests, Found: true}
		base.Previous = &before.Job
		variants, err := forEachVersion(o, base)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, Job{Job: variants[0], Before: &before})
	}
	return jobs, nil
}
