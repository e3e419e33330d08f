package jobs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"helm-validate/internal/base/once"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/config"
	"helm-validate/internal/engine"
	"helm-validate/internal/finding"
	"helm-validate/internal/source"
	"helm-validate/internal/source/gitops"
	"helm-validate/internal/source/revision"
)

// previous is the git revision that --since names.
type previous struct {
	*revision.Revision
	reference string
	// reconfigured caches the results of settingsChanged.
	reconfigured once.PerKey[*config.Settings, bool]
}

// OpenSince opens the revision that a task's --since names, if any. From then on, [Session.List]
// skips what has not changed since that revision, and treats the rest as an upgrade from it.
func (s *Session) OpenSince(t Task) error {
	o, folder := t.Settings, source.Folder(t.Input)
	switch {
	case o.Since == "":
		return nil
	case o.UpgradeFrom != "":
		return errors.New("--since and --upgrade-from both say what is installed; give one")
	case t.Repository != nil:
		folder = t.Repository.Folder
	}
	earlier, err := revision.Open(s.Files.Base, folder, o.Since)
	if err != nil {
		return fmt.Errorf("--since: %w", err)
	}
	s.previous = &previous{Revision: earlier, reference: o.Since}
	return nil
}

// dropUnchanged removes the units of a repository that have not changed, and returns their number.
func (s *Session) dropUnchanged(t Task) int {
	t.Request.Files = s.previous.Files
	return t.Repository.Since(gitops.Discover(t.Request), s.previous.Changed, func(folder string) bool {
		o, err := s.sharedSettings(folder)
		return err != nil || s.previous.settingsChanged(o)
	})
}

// settingsChanged reports whether the configuration file, the baseline or the CRDs have changed.
func (p *previous) settingsChanged(o *config.Settings) bool {
	changed, _ := p.reconfigured.Do(o, func() (bool, error) {
		names := append([]string{o.File, o.Baseline}, o.CRDs...)
		return slices.ContainsFunc(names, func(name string) bool { return name != "" && p.Changed(name) }), nil
	})
	return changed
}

// lacks reports whether a file did not exist at the revision.
func (p *previous) lacks(name string) bool {
	_, err := fs.Stat(p.Files, name)
	return err != nil
}

// affects reports whether any changed file can affect a chart or manifests.
func (p *previous) affects(t Task) bool {
	in := t.Input
	if p.lacks(in.String()) || p.settingsChanged(t.Settings) { // it lacks what is new, piped or downloaded
		return true
	}
	if in.Chart == "" {
		return slices.ContainsFunc(slices.Concat(in.Manifests, p.manifests(in)), p.Changed)
	}
	dependencies := gitops.LocalDependencies(p.Files, in.Chart)
	names := slices.Concat([]string{in.Chart}, in.Manifests, t.ValuesFiles(), dependencies)
	for _, assignment := range t.Settings.Values.SetFile {
		_, file, _ := strings.Cut(assignment, "=")
		names = append(names, file)
	}
	return slices.ContainsFunc(names, p.Changed)
}

// manifests returns the files that an input had at the revision.
func (p *previous) manifests(in engine.Input) (names []string) {
	if !in.Found {
		return slices.DeleteFunc(slices.Clone(in.Manifests), p.lacks)
	}
	folder := filepath.Dir(in.Manifests[0])
	entries, _ := fs.ReadDir(p.Files, folder)
	for _, entry := range entries {
		name := filepath.Join(folder, entry.Name())
		_, err := os.Stat(name)
		isExcluded := err == nil && !slices.Contains(in.Manifests, name)
		if !entry.IsDir() && yamldoc.IsFileName(name) && !isExcluded {
			names = append(names, name)
		}
	}
	return names
}

// asUpgrade returns the job as an upgrade from the revision, if its input existed there. The extra
// values file is that of --each-values.
func (s *Session) asUpgrade(job engine.Job, o *config.Settings, extra ...string) engine.Job {
	p := s.previous
	if p == nil || job.Input.Chart != "" && len(job.Input.Manifests) > 0 {
		return job
	}
	before, values := job, o.Values
	before.Files, values.FS = p.Files, p.Files
	var err error
	if job.Input.Chart == "" {
		before.Input.Manifests = p.manifests(job.Input)
		job.Operation.Prune = true
	} else if _, err = fs.Stat(p.Files, filepath.Join(job.Input.Chart, "Chart.yaml")); err == nil {
		// A new file of -f is left out of the earlier release. A new file of --each-values is a new release.
		isNew := func(name string) bool { return p.lacks(name) && p.Changed(name) }
		values.Files = slices.DeleteFunc(slices.Clone(values.Files), isNew)
		before.Values, err = s.layers(values, extra...)
	}
	if err == nil && before.Input.String() != "" {
		job.Previous = &before
	}
	return job
}

// note tells the user how much was skipped.
func (p *previous) note(unchanged, checked int) finding.Note {
	if checked == 0 {
		return finding.Note{Text: "nothing was checked, as nothing has changed since " + p.reference, Urgent: true}
	}
	const format = "%d of %d releases and other inputs have not changed since %s, and were not checked"
	return finding.Note{Text: fmt.Sprintf(format, unchanged, unchanged+checked, p.reference)}
}
