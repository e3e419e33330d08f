package jobs

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"helm-validate/internal/base/crdspec"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/once"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/config"
	"helm-validate/internal/engine"
	"helm-validate/internal/finding"
	"helm-validate/internal/source"
	"helm-validate/internal/source/clones"
	"helm-validate/internal/source/gitops"
	"helm-validate/internal/source/revision"
)

// since is the git revision that --since names.
type since struct {
	*revision.Revision
	reference string
	// earlier is a session that reads the files and the settings of the revision.
	earlier *Session
	// changed and reconfigured cache the results of hasChanged and isReconfigured.
	changed      once.PerKey[string, bool]
	reconfigured once.PerKey[[2]*config.Settings, bool]
}

// A subject identifies what a job checks, whatever its values file and Kubernetes version: a task and, in a repository,
// a unit.
type subject struct {
	task int
	unit *gitops.Unit
}

// openSince opens the revision that the settings name, if any, in the checkout that contains a folder. From then on,
// [Session.List] skips what has not changed since that revision and treats the rest as an upgrade from it, and
// [Session.Run] reports only what is new.
func (s *Session) openSince(o *config.Settings, folder string) error {
	if o.Since == "" || s.since != nil {
		return nil
	} else if o.UpgradeFrom != "" {
		return errors.New("--since and --upgrade-from both say what is installed; give one")
	}
	earlier, err := revision.Open(s.Files.Base, folder, o.Since)
	if err != nil {
		return fmt.Errorf("--since: %w", err)
	}
	s.since = &since{Revision: earlier, reference: o.Since, earlier: s.sessionAt(earlier, o)}
	return nil
}

// hasChanged is like Changed, but is also true for a file that cannot be compared, such as one in a checkout that lacks
// the revision.
func (s *since) hasChanged(name string) bool {
	return s.changed.Get(name, func() bool { return s.isUntracked(name) || !clones.IsFetched(name) && s.Changed(name) })
}

// isUntracked reports whether the content that a file had at the revision is unknown.
func (s *since) isUntracked(name string) bool { return !clones.IsFetched(name) && !s.Tracks(name) }

// listChanged is [Session.List] with --since. A changed CRD affects more jobs, so the list may be made twice.
func (s *Session) listChanged(tasks []Task) (List, error) {
	list, err := s.listAffected(tasks, nil)
	if kinds := s.redefinedKinds(list.Jobs); err == nil && len(kinds) > 0 {
		return s.listAffected(tasks, kinds)
	}
	return list, err
}

// listAffected lists the jobs that read a changed file or use one of the given kinds, whose CRDs have changed. It pairs
// the jobs with their earlier versions.
func (s *Session) listAffected(tasks []Task, kinds []string) (List, error) {
	change := gitops.Change{
		Earlier:      s.since.Files,
		Former:       s.since.Former,
		Reconfigured: s.isReconfigured,
		Kinds:        kinds,
	}
	now, earlier, unchanged := slices.Clone(tasks), make([]Task, len(tasks)), 0
	for i, t := range tasks {
		if t.Repository == nil {
			earlier[i] = s.earlierTask(t)
			now[i].isUnchanged = !s.isAffected(t, earlier[i], kinds)
			earlier[i].isUnchanged = now[i].isUnchanged
			change.NeedsCRDs = change.NeedsCRDs || !now[i].isUnchanged
		}
		if now[i].isUnchanged {
			unchanged++
		}
	}
	for i, t := range tasks {
		if t.Repository != nil {
			change.Edited = s.onlyEdited(t.Repository.Folder)
			difference := t.Repository.Since(change)
			now[i].Repository, earlier[i] = difference.Now, Task{Repository: difference.Earlier}
			unchanged += difference.Unchanged
		}
	}
	list, err := s.listAll(now)
	if err != nil {
		return List{}, err
	}
	s.pair(list.Jobs, now, earlier)
	for i, job := range list.Jobs {
		folder := source.Folder(job.Input)
		if job.Unit != nil {
			folder = job.Unit.Home
		}
		list.Jobs[i].hasNewRules = len(kinds) > 0 || s.isReconfigured(folder)
		if job.Unit == nil && now[job.Task].Searched != "" {
			s.addTestValues(&list.Jobs[i])
		}
	}
	for _, argument := range s.arguments {
		list.Changes = append(list.Changes, s.since.Changes(argument)...)
	}
	removed, err := s.removedFolders(list.Changes, now, earlier)
	list.Jobs = append(list.Jobs, removed...)
	list.Findings = append(list.Findings, s.unreadChanges(list, tasks)...)
	list.Notes = append(list.Notes, s.since.notes(list, unchanged)...)
	return list, err
}

// onlyEdited returns the changed files under a folder, or nil if any was added or deleted, or is not a regular file.
func (s *Session) onlyEdited(folder string) []string {
	names := s.since.Changes(folder)
	for _, name := range names {
		for _, files := range []fs.FS{s.Files, s.since.Files} {
			if info, err := fs.Lstat(files, name); err != nil || !info.Mode().IsRegular() {
				return nil
			}
		}
	}
	return names
}

// isAffected reports whether a chart or manifests read a changed file in either revision, or may use one of the kinds.
func (s *Session) isAffected(t, earlier Task, kinds []string) bool {
	hasKind := func(name string) bool {
		content, _ := fs.ReadFile(s.Files, name) // the job reports a file that cannot be read
		return slices.ContainsFunc(kinds, func(kind string) bool { return strings.Contains(string(content), kind) })
	}
	return earlier.Input.String() == "" || !s.isTracked(t) || s.isReconfigured(source.Folder(t.Input)) ||
		slices.ContainsFunc(slices.Concat(t.reads(s.Files), earlier.Input.Manifests), s.since.Changed) ||
		len(kinds) > 0 && (t.Input.Chart != "" || slices.ContainsFunc(t.Input.Manifests, hasKind))
}

// reads returns the names of the files and chart folders that a task reads, other than those of its settings.
func (t Task) reads(files fs.FS) []string {
	if t.Repository != nil {
		return t.Repository.Reads()
	}
	names := slices.Clone(t.Input.Manifests)
	if t.Input.Chart == "" {
		return names
	}
	for _, assignments := range t.Settings.Values.SetFile {
		for assignment := range strings.SplitSeq(assignments, ",") {
			_, file, _ := strings.Cut(assignment, "=")
			names = append(names, file)
		}
	}
	names = append(names, t.Input.Chart)
	return slices.Concat(names, t.ValuesFiles(), gitops.LocalDependencies(files, t.Input.Chart))
}

// isTracked reports whether git knows the earlier content of all that a task reads. A file that git ignores counts as
// unchanged if a search found it. If the user named the file, it counts as unknown, because it may have been generated
// from files that have changed.
func (s *Session) isTracked(t Task) bool {
	return !slices.ContainsFunc(t.reads(s.Files), func(name string) bool {
		_, err := fs.Stat(s.Files.Base, name) // fails for stdin and for downloads
		isNamed := t.Searched == "" || s.since.Ignores(t.Searched) || slices.Contains(t.Settings.Values.Files, name)
		return err != nil || !s.since.Tracks(name) || isNamed && s.since.Ignores(name)
	})
}

// isReconfigured reports whether the settings for a folder, or any file that they name, have changed.
func (s *Session) isReconfigured(folder string) bool {
	now, err := s.sharedSettings(folder)
	before, _ := s.since.earlier.sharedSettings(folder)
	return err != nil || s.since.reconfigured.Get([2]*config.Settings{now, before}, func() bool {
		return slices.ContainsFunc(append(settingsFiles(now), settingsFiles(before)...), s.since.Changed)
	})
}

// settingsFiles returns the files and folders that the settings are read from, or that describe the cluster.
func settingsFiles(o *config.Settings) []string {
	names := slices.Concat([]string{o.File, o.Baseline}, o.CRDs, o.ClusterFiles, schemaFolders(o))
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func schemaFolders(o *config.Settings) (folders []string) {
	for _, location := range o.SchemaLocations {
		if fixed, _, isPattern := strings.Cut(location, "{{"); isPattern {
			location = filepath.Dir(fixed + "name")
		}
		folders = append(folders, location)
	}
	return folders
}

// redefinedKinds returns the kinds whose CRDs some job adds, changes or removes.
func (s *Session) redefinedKinds(jobs []Job) (kinds []string) {
	for _, redefined := range parallel.Map(jobs, func(job Job) (kinds []string) {
		var now, earlier []map[string]any
		parallel.Do(func() { now = engine.DefinedCRDs(job.Job, s.Env) }, func() {
			if job.Before != nil {
				earlier = engine.DefinedCRDs(job.Before.Job, s.Env)
			}
		})
		sums := map[string]uint64{}
		for _, crd := range now {
			sums[crdspec.Read(crd).Kind] += fieldpath.Hash(crd["spec"])
		}
		for _, crd := range earlier {
			sums[crdspec.Read(crd).Kind] -= fieldpath.Hash(crd["spec"])
		}
		for kind, sum := range sums {
			if sum != 0 && kind != "" {
				kinds = append(kinds, kind)
			}
		}
		return kinds
	}) {
		kinds = append(kinds, redefined...)
	}
	return slices.Compact(slices.Sorted(slices.Values(kinds)))
}

// notes returns the notes that tell the user what the files were compared with, and how much was skipped.
func (s *since) notes(list List, unchanged int) (notes []finding.Note) {
	if s.Note != "" {
		notes = append(notes, finding.Note{Text: s.Note, Urgent: !s.HasMergeBase})
	}
	checked := map[subject]bool{} // jobs that differ only in values or version count as one
	for _, job := range list.Jobs {
		checked[subject{job.Task, job.Unit}] = true
	}
	switch {
	case len(checked) == 0 && len(list.Changes) == 0:
		text := "nothing was checked, as nothing has changed since " + s.reference
		notes = append(notes, finding.Note{Text: text, Urgent: true})
	case len(checked) == 0:
		const format = "nothing was checked, as no check reads the files that have changed since %s"
		notes = append(notes, finding.Note{Text: fmt.Sprintf(format, s.reference), Urgent: true})
	case unchanged > 0:
		const format = "%d of %d releases and other inputs have not changed since %s, and were not checked"
		notes = append(notes, finding.Note{Text: fmt.Sprintf(format, unchanged, unchanged+len(checked), s.reference)})
	}
	return notes
}
