package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"helm-validate/internal/engine/diagnose"
	"helm-validate/internal/engine/finding"
	"helm-validate/internal/engine/ignore"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// A tally gathers examinations into a report.
type tally struct {
	report      finding.Report
	watchdog    *watchdog
	matrixFiles int
	// seen finds a resource that another cell of a matrix has had already.
	seen          map[sighting]int
	ignored, fold map[string]bool // by cause
}

type sighting struct {
	resource finding.Resource
	file     string
	repeat   int
}

func newTally(w *watchdog) *tally {
	return &tally{watchdog: w, seen: map[sighting]int{}, ignored: map[string]bool{}, fold: map[string]bool{}}
}

func (t *tally) note(format string, arguments ...any) {
	if note := fmt.Sprintf(format, arguments...); !slices.Contains(t.report.Notes, note) {
		t.report.Notes = append(t.report.Notes, note)
	}
}

func (t *tally) fail(o *options, failure *renderer.Failure) {
	t.addFindings(o, diagnose.Findings(failed(failure)), "")
}

func (t *tally) add(e examination) {
	t.watchdog.reset()
	t.addFindings(&e.target.options, e.findings, strings.Join(e.target.cell, " "))
	version := e.target.version
	if !slices.Contains(t.report.Summary.KubeVersions, version.String()) {
		t.report.Summary.KubeVersions = append(t.report.Summary.KubeVersions, version.String())
	}
	if nearest := version.Nearest(); nearest.String() != version.String() {
		t.note("Kubernetes %s is not built in, so the rules of %s were used", version, nearest)
	}
	repeats := map[sighting]int{}
	for _, r := range e.resources {
		key := sighting{resource: r.Resource, file: r.File}
		repeats[key]++
		key.repeat = repeats[key]
		if i, seen := t.seen[key]; !seen {
			t.seen[key], t.report.Resources = len(t.report.Resources), append(t.report.Resources, r)
		} else if r.Status == finding.Invalid {
			t.report.Resources[i] = r
		}
	}
}

func (t *tally) addFindings(o *options, findings []finding.Finding, label string) {
	for _, f := range findings {
		if label != "" {
			f.Combinations = []string{label}
		}
		switch isWarning := f.Severity == finding.Warning; {
		case isWarning && f.Rule == validate.Unchecked && o.noMissing:
		case f.Silenced || ignore.Hides(o.ignore, f):
			t.ignored[f.Cause] = true
		case isWarning && f.Inherited && !o.withSubcharts:
			t.fold[f.Cause] = true
		default:
			t.report.Findings = append(t.report.Findings, f)
		}
	}
}

// close applies the baseline and counts. Only the command may record a baseline: a
// post-renderer would wave through whatever it met first.
func (t *tally) close(o *options, mayRecord bool) (finding.Report, error) {
	findings := finding.Merge(t.report.Findings)
	slices.SortStableFunc(findings, finding.Compare)
	found := len(findings)
	if o.baseline != "" {
		baseline, err := ignore.ReadBaseline(o.baseline)
		if mayRecord && (o.updateBaseline || errors.Is(err, fs.ErrNotExist)) {
			baseline, err = ignore.WriteBaseline(o.baseline, findings)
			t.note("%s now records today's findings: %d", o.baseline, found)
		}
		if err != nil {
			return finding.Report{}, fmt.Errorf("--baseline: %w", err)
		}
		findings = slices.DeleteFunc(findings, baseline.Matcher())
	}
	if len(t.fold) > 0 {
		t.note("warnings about the templates of subcharts: %d; --with-subcharts shows them", len(t.fold))
	}
	t.report.Findings, t.report.Summary.Ignored = findings, len(t.ignored)+found-len(findings)
	t.count()
	return t.report, nil
}

func (t *tally) count() {
	s, blamed := &t.report.Summary, map[finding.Resource]bool{}
	for _, f := range t.report.Findings {
		if f.Severity == finding.Warning {
			s.Warnings++
			continue
		}
		s.Errors++
		for _, resource := range append([]finding.Resource{f.Resource}, f.AlsoIn...) {
			blamed[resource] = true
		}
	}
	s.Resources = len(t.report.Resources)
	for i, r := range t.report.Resources {
		switch {
		case r.Status == finding.Invalid && !blamed[r.Resource]:
			t.report.Resources[i].Status = finding.Valid // its errors are ignored
		case r.Status == finding.Invalid:
			s.Invalid++
		case r.Status == finding.Unchecked:
			s.Unchecked++
		case r.Status == finding.Skipped:
			s.Skipped++
		}
	}
}
