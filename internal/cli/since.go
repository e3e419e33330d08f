package cli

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
	"helm-validate/internal/engine"
	"helm-validate/internal/finding"
	"helm-validate/internal/source"
	"helm-validate/internal/source/gitops"
	"helm-validate/internal/source/revision"
)

// A past is the revision that --since names.
type past struct {
	*revision.Revision
	reference string
	// settings tells the configurations that have changed.
	settings once.PerKey[*options, bool]
}

// openPast returns nil without --since.
func (s *session) openPast(t task) (*past, error) {
	o, folder := t.settings, source.Folder(t.input)
	switch {
	case o.since == "":
		return nil, nil
	case o.upgradeFrom != "":
		return nil, errors.New("--since and --upgrade-from both say what is installed; give one")
	case t.deployment != nil:
		folder = t.deployment.plan.Folder
	}
	earlier, err := revision.Open(s.files.Base, folder, o.since)
	if err != nil {
		return nil, fmt.Errorf("--since: %w", err)
	}
	return &past{Revision: earlier, reference: o.since}, nil
}

// narrow leaves of a deployment what has changed, and returns how many units have not.
func (p *past) narrow(t task) (unchanged int) {
	request := t.deployment.request
	request.Files = p.Files
	return t.deployment.plan.Since(gitops.Discover(request), p.Changed, func(folder string) bool {
		o, err := t.deployment.settingsFor(folder)
		return err != nil || p.changesSettings(o)
	})
}

func (p *past) changesSettings(o *options) bool {
	changed, _ := p.settings.Do(o, func() (bool, error) {
		return slices.ContainsFunc(slices.Concat([]string{o.configFile, o.baseline}, o.crds), func(name string) bool { return name != "" && p.Changed(name) }), nil
	})
	return changed
}

// affects reports whether a changed file can have an effect on an input.
func (p *past) affects(t task) bool {
	in := t.input
	if _, err := fs.Stat(p.Files, in.String()); err != nil { // it is new, piped or downloaded
		return true
	} else if in.Chart == "" {
		return p.changesSettings(t.settings) || slices.ContainsFunc(slices.Concat(in.Manifests, p.manifestsOf(in)), p.Changed)
	}
	names := slices.Concat([]string{in.Chart}, in.Manifests, valuesFilesOf([]task{t}), gitops.LocalDependencies(p.Files, in.Chart))
	for _, assignment := range t.settings.values.SetFile {
		_, file, _ := strings.Cut(assignment, "=")
		names = append(names, file)
	}
	return p.changesSettings(t.settings) || slices.ContainsFunc(names, p.Changed)
}

// manifestsOf returns the files that an input had.
func (p *past) manifestsOf(in engine.Input) (names []string) {
	if !in.Found {
		return slices.DeleteFunc(slices.Clone(in.Manifests), func(name string) bool {
			_, err := fs.Stat(p.Files, name)
			return err != nil
		})
	}
	folder := filepath.Dir(in.Manifests[0])
	entries, _ := fs.ReadDir(p.Files, folder)
	for _, entry := range entries {
		name := filepath.Join(folder, entry.Name())
		// One that is there still, and is not in the input, is excluded.
		if _, err := os.Stat(name); !entry.IsDir() && yamldoc.IsFileName(name) && (err != nil || slices.Contains(in.Manifests, name)) {
			names = append(names, name)
		}
	}
	return names
}

// upgrade makes a job an upgrade from its earlier self, if it had one. A further values file
// is that of --each-values.
func (s *session) upgrade(job *engine.Job, o *options, further ...string) {
	p := s.past
	if p == nil || job.Input.Chart != "" && len(job.Input.Manifests) > 0 {
		return
	}
	previous, values := *job, o.values
	previous.Files, values.FS = p.Files, p.Files
	var err error
	if job.Input.Chart == "" {
		previous.Input.Manifests, job.Operation.Prune = p.manifestsOf(job.Input), true
	} else if _, err = fs.Stat(p.Files, filepath.Join(job.Input.Chart, "Chart.yaml")); err == nil {
		// A file of -f that is new leaves the others, but a new one of --each-values is a new release.
		values.Files = slices.DeleteFunc(slices.Clone(values.Files), func(name string) bool {
			_, err := fs.Stat(p.Files, name)
			return err != nil && p.Changed(name)
		})
		previous.Values, err = s.layers(values, further...)
	}
	if err == nil && previous.Input.String() != "" {
		job.Previous = &previous
	}
}

// note says how much was left out.
func (p *past) note(unchanged, checked int) finding.Report {
	note := finding.Note{Text: fmt.Sprintf("%d of %d releases and other inputs have not changed since %s, and were not checked", unchanged, unchanged+checked, p.reference)}
	if unchanged == 0 {
		return finding.Report{}
	} else if checked == 0 {
		note = finding.Note{Text: "nothing was checked, as nothing has changed since " + p.reference, Urgent: true}
	}
	return finding.Report{Notes: []finding.Note{note}}
}
