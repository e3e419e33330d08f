package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"helm-validate/internal/base/spelling"
	"helm-validate/internal/engine/ignore"
	"helm-validate/internal/finding"
)

// readBaseline returns nil if the user has named none.
func (o *options) readBaseline() (*ignore.Baseline, error) {
	if o.baseline == "" {
		return nil, nil
	}
	baseline, err := ignore.ReadBaseline(o.baseline)
	if err != nil {
		return nil, fmt.Errorf("--baseline: %w", err)
	}
	return baseline, nil
}

// openBaseline is readBaseline for the command, which alone may record one: a post-renderer
// would wave through whatever it met first.
func (o *options) openBaseline() (baseline *ignore.Baseline, recording bool, err error) {
	if o.updateBaseline {
		err := checkReplaceable("--update-baseline", o.baseline, "a baseline", ignore.IsBaseline)
		return ignore.Recording(), true, err
	}
	if baseline, err = o.readBaseline(); !errors.Is(err, fs.ErrNotExist) {
		return baseline, false, err
	}
	if meant := similarBaseline(o.baseline); meant != "" {
		return nil, false, fmt.Errorf("--baseline: there is no %s; did you mean %s? --update-baseline records a new one", o.baseline, meant)
	}
	return ignore.Recording(), true, nil
}

// similarBaseline returns a baseline beside the file whose name differs by a slip, or only
// in its extension or a leading dot.
func similarBaseline(file string) string {
	stem := func(name string) string {
		name = strings.TrimPrefix(name, ".")
		return strings.TrimSuffix(name, filepath.Ext(name))
	}
	folder, name := filepath.Dir(file), filepath.Base(file)
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if spelling.IsSimilar(name, entry.Name()) || stem(name) == stem(entry.Name()) && filepath.Ext(entry.Name()) == ".json" {
			other := filepath.Join(folder, entry.Name())
			if baseline, err := ignore.ReadBaseline(other); err == nil && baseline.Findings != nil {
				return other
			}
		}
	}
	return ""
}

// recordBaseline says what it did in the outcome, since a run that records always passes.
func (o *options) recordBaseline(reports []finding.Report, outcome *finding.Report) error {
	count, err := ignore.WriteBaseline(o.baseline, reports)
	if err != nil {
		return fmt.Errorf("--baseline: %w", err)
	}
	wasAsked := o.updateBaseline && o.origins["update-baseline"] > fromFile
	note := finding.Note{Text: fmt.Sprintf("%s now records today's findings: %d", o.baseline, count), Urgent: !wasAsked}
	outcome.Notes = append(outcome.Notes, note)
	return nil
}
