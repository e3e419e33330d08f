package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"helm-validate/internal/base/spelling"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/config"
	"helm-validate/internal/engine/ignore"
	"helm-validate/internal/finding"
	"helm-validate/internal/jobs"
)

// openBaseline reads the baseline, or prepares to record one. Only the helm validate command records a baseline: a
// post-renderer that did so would accept every mistake of its first run.
func openBaseline(s *config.Settings) (baseline *ignore.Baseline, recording bool, err error) {
	if s.UpdateBaseline {
		err := checkReplaceable("--update-baseline", s.Baseline, "a baseline", ignore.IsBaseline)
		return ignore.Recording(), true, err
	}
	if baseline, err = s.ReadBaseline(); !errors.Is(err, fs.ErrNotExist) {
		return baseline, false, err
	}
	if meant := similarBaseline(s.Baseline); meant != "" {
		const format = "--baseline: there is no %s; did you mean %s? --update-baseline records a new one"
		return nil, false, fmt.Errorf(format, s.Baseline, meant)
	}
	return ignore.Recording(), true, nil
}

// similarBaseline returns a baseline in the same folder whose name differs from file only by a
// typo, by its extension or by a leading dot. It returns "" if there is none.
func similarBaseline(file string) string {
	stem := func(name string) string {
		name = strings.TrimPrefix(name, ".")
		return strings.TrimSuffix(name, filepath.Ext(name))
	}
	folder, name := filepath.Dir(file), filepath.Base(file)
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		sameStem := stem(name) == stem(entry.Name()) && filepath.Ext(entry.Name()) == ".json"
		if sameStem || spelling.IsSimilar(name, entry.Name()) {
			other := filepath.Join(folder, entry.Name())
			if baseline, err := ignore.ReadBaseline(vfs.Host{}, other); err == nil && baseline.Findings != nil {
				return other
			}
		}
	}
	return ""
}

// recordBaseline writes the baseline. It adds a note to the outcome, because a run that records a baseline always
// passes.
func (c *command) recordBaseline(s *config.Settings, ran []jobs.Job, reports []finding.Report,
	outcome *finding.Report,
) error {
	covered := make([]ignore.Coverage, len(ran))
	for i, job := range ran {
		covered[i] = job.Coverage(c.tasks[job.Task])
		covered[i].Report = reports[i]
	}
	count, kept, err := ignore.WriteBaseline(s.Baseline, s.Inputs, covered)
	if err != nil {
		return fmt.Errorf("--baseline: %w", err)
	}
	wasAsked := s.UpdateBaseline && s.Origin("update-baseline") > config.FromFile
	text := fmt.Sprintf("%s now records the current findings: %d", s.Baseline, count)
	if kept > 0 {
		text += fmt.Sprintf("; it keeps %d that this run did not check", kept)
	}
	outcome.Notes = append(outcome.Notes, finding.Note{Text: text, Urgent: !wasAsked})
	return nil
}
