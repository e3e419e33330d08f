package jobs

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/finding"
)

// onlyNew hides the findings of a job that its earlier version has too.
func (s *Session) onlyNew(ctx context.Context, job Job, report finding.Report) finding.Report {
	if job.isUntracked {
		report.Findings = slices.DeleteFunc(report.Findings, s.isOldAndHarmless)
		return s.withInstallErrors(ctx, job, report)
	} else if !job.hasNewRules && !slices.ContainsFunc(report.Findings, canBeHidden) {
		return report
	}
	earlier, _ := s.check(ctx, *job.Before) // if it cannot be checked, all findings are new
	// The API server lets an update keep a field that was already invalid, so the check of an upgrade can miss errors
	// that a run without --since reports. If the rules have changed, or the earlier version had errors, check the job
	// as an install too.
	if job.hasNewRules || earlier.Summary.Errors > 0 {
		report = s.withInstallErrors(ctx, job, report)
	}
	if len(earlier.Resources) == 0 { // the change may only have repaired the build, and so exposed old names
		report.Findings = slices.DeleteFunc(report.Findings, s.isOldAndHarmless)
	}
	isAlwaysShown := func(f finding.Finding) bool { return !canBeHidden(f) }
	findings := slices.DeleteFunc(slices.Clone(report.Findings), isAlwaysShown)
	isExisting := matchExisting(findings, earlier.Findings)
	if job.Previous != nil && slices.Contains(isExisting, false) {
		// Some findings only come with an upgrade, so try an upgrade of the earlier version to itself.
		before := *job.Before
		before.Previous = job.Previous
		earlier, _ = s.check(ctx, before)
		for i, isInUpgrade := range matchExisting(findings, earlier.Findings) {
			isExisting[i] = isExisting[i] || isInUpgrade
		}
	}
	report.Findings = slices.DeleteFunc(report.Findings, canBeHidden)
	for i, f := range findings {
		if isExisting[i] && !s.isInUpdatedDependency(job, f) {
			s.addExisting(&report, f)
		} else {
			report.Findings = append(report.Findings, f)
		}
	}
	return report
}

// isOldAndHarmless reports whether a finding counts only if it is new, and is in a file that has not changed. It is for
// a job that has no earlier objects to compare with.
func (s *Session) isOldAndHarmless(f finding.Finding) bool {
	return rule.Has(f.Rule, rule.OnlyIfNew) && (!s.since.Tracks(f.Location.File) || !s.since.Changed(f.Location.File))
}

// canBeHidden reports whether --since may hide a finding that is not new. It is false for a warning that something was
// not checked, since the change may be in that part.
func canBeHidden(f finding.Finding) bool {
	return f.Severity == finding.Error || !rule.Has(f.Rule, rule.NotChecked) && f.Rule != rule.MissingInput
}

// addExisting adds to a report a finding that the earlier revision has too. The finding is only counted, unless it
// stops the chart from rendering and so may hide a new mistake. It is then shown as a warning.
func (s *Session) addExisting(report *finding.Report, f finding.Finding) {
	if rule.Has(f.Rule, rule.OnlyIfNew) {
		return
	}
	wasError := f.Severity == finding.Error || f.WasError
	if wasError && (len(report.Resources) == 0 || rule.Has(f.Rule, rule.StopsTemplate)) {
		f.Severity = finding.Warning
		f.AddHint("it fails at " + s.since.reference + " too, which keeps the change from being checked")
		report.Findings = append(report.Findings, f)
		return
	}
	f.Visibility = finding.Existing
	report.Hidden = append(report.Hidden, f)
}

// withInstallErrors adds to the report on an upgrade the errors that the job would have as an install.
func (s *Session) withInstallErrors(ctx context.Context, job Job, report finding.Report) finding.Report {
	if job.Previous == nil {
		return report
	}
	job.Previous = nil
	install, _ := s.check(ctx, job) // the upgrade's check ran, so only an interrupt can fail this one
	for _, f := range install.Findings {
		isSame := func(other finding.Finding) bool { return other.Rule == f.Rule && other.Place() == f.Place() }
		if i := slices.IndexFunc(report.Findings, isSame); f.Severity == finding.Error && i < 0 {
			report.Findings = append(report.Findings, f)
		} else if f.Severity == finding.Error && report.Findings[i].Severity != finding.Error {
			report.Findings[i] = f
		}
	}
	return finding.Combine(report, finding.Report{Resources: install.Resources})
}

// isInUpdatedDependency reports whether a finding is in a subchart whose version may have changed. git seldom tracks
// the charts folder, so the earlier job was rendered with the current subcharts too.
func (s *Session) isInUpdatedDependency(job Job, f finding.Finding) bool {
	chart := job.Input.Chart
	if chart == "" || !strings.HasPrefix(f.Location.File, path.Join(chart, "charts")+"/") {
		return false
	}
	lock := path.Join(chart, "Chart.lock")
	if !exists(s.Files, lock) || s.since.Ignores(lock) {
		lock = path.Join(chart, "Chart.yaml")
	}
	return s.since.Ignores(f.Location.File) && s.since.Changed(lock)
}

// matchExisting reports for each finding whether it is among the earlier ones. Lines shift and files move, so findings
// are compared by their text. Each earlier finding matches at most one current finding, and the closest matches come
// first.
func matchExisting(findings, earlier []finding.Finding) []bool {
	isExisting, isTaken := make([]bool, len(findings)), make([]bool, len(earlier))
	match := func(keyOf func(finding.Finding) string, differ func(f, earlier finding.Finding) bool) {
		byKey := map[string][]int{}
		for n, f := range earlier {
			byKey[keyOf(f)] = append(byKey[keyOf(f)], n)
		}
		for i, f := range findings {
			for _, n := range byKey[keyOf(f)] {
				if !isExisting[i] && !isTaken[n] && !differ(f, earlier[n]) {
					isExisting[i], isTaken[n] = true, true
				}
			}
		}
	}
	match(keyWithSourceLine, affectsMore)
	match(keyWithResource, affectsMore)
	match(keyWithoutResource, func(f, earlier finding.Finding) bool {
		return f.Resource == earlier.Resource || affectsMore(f, earlier)
	})
	return isExisting
}

// volatileParts matches what changes in a message when a file is edited or moved: indexes, lines and folders.
var volatileParts = regexp.MustCompile(`\[\d+\]|\bline \d+|(\.\w+):\d+(:\d+)?|[\w./-]*/([\w.-]+\.(ya?ml|tpl|json))`)

func keyWithSourceLine(f finding.Finding) string {
	if lines := f.Snippet.Lines; len(lines) > 0 {
		return keyWithResource(f) + strings.TrimSpace(lines[len(lines)-1])
	}
	return keyWithResource(f)
}

func keyWithResource(f finding.Finding) string {
	f = f.WithoutRandomNames()
	key := volatileParts.ReplaceAllString(fmt.Sprintln(f.Severity, f.Rule, f.Path, f.Value.Key, f.Message), "$1$3")
	return key + f.Resource.String()
}

// keyWithoutResource identifies a mistake that several resources have, whichever of them its message names. That
// can change, because an edit may remove the first of them.
func keyWithoutResource(f finding.Finding) string {
	f.Message = strings.Replace(f.Message, f.Resource.String(), "", 1)
	f.Path, f.Resource = path.Ext(f.Path), finding.Resource{}
	return keyWithResource(f)
}

// affectsMore reports whether a mistake has spread to a resource that did not have it before.
func affectsMore(f, earlier finding.Finding) bool {
	isNew := func(resource finding.Resource) bool {
		_, isRandom := f.RandomNames[resource.Name]
		return !isRandom && !slices.Contains(earlier.Resources(), resource)
	}
	return slices.ContainsFunc(f.AlsoIn, isNew) || f.Resource.String() != earlier.Resource.String() && isNew(f.Resource)
}
