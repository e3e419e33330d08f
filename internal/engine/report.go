package engine

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine/diagnose"
	"helm-validate/internal/engine/ignore"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/pitfall"
	"helm-validate/internal/finding"
	"helm-validate/internal/inspect"
	"helm-validate/internal/rerender"
	"helm-validate/renderer"
)

// report turns the result of the checks into a report. Findings are hidden before they are merged, so that ignoring
// one never hides another, and redacted last, so that no step sees a mask.
func (r *run) report(ctx context.Context, result judge.Result) finding.Report {
	result.Failures = slices.Concat(result.Failures, r.failures, r.unknownRules(result.Release))
	result.Problems = slices.DeleteFunc(slices.Clone(result.Problems), isAboutForeignFormat)
	if r.Reviewer != nil {
		markMinor(result.Problems, result.Documents)
	}
	report := finding.Report{Findings: r.findings(ctx, result), Resources: resourcesOf(result)}
	r.explainMovedValues(report.Findings, result)
	r.addPostRendered(&report)
	report.Findings = append(report.Findings, r.lintFindings()...)
	if (r.Checks.Explore || r.Checks.Coverage) && result.Release != nil && r.mode() == rendersChart {
		r.explore(ctx, result, &report)
	}
	if result.Checker.Validator != nil {
		version := r.Cluster.Version.Value
		report.Summary.KubeVersions = []string{version.String()}
		if nearest := version.Nearest(); nearest.String() != version.String() {
			r.note("Kubernetes %s is not built in, so the rules of %s were used", version, nearest)
		}
	}
	report.Findings = r.dropFindingsDueToUnknowns(report.Findings, result.Release)
	if r.Reviewer != nil {
		report.Findings = r.Reviewer.Review(report.Findings)
	}
	r.downgradeForOtherHelm(ctx, report.Findings, result.Documents)
	report.Notes, report.Panics = r.notes, r.panics.All()
	if !r.mayShowSecrets(report, result) {
		return finding.Combine(report)
	}
	for i := range report.Findings {
		report.Findings[i].Input = r.inputFile()
		report.Findings[i].IsSearched = r.Reviewer != nil
	}
	r.markRandomNames(report.Findings, result)
	redactor := r.redactor(result, report.Findings, r.OnRedactor != nil)
	r.filter(&report, redactor)
	return redactor.Report(finding.Combine(report))
}

// unknownRules returns a warning for each setting or ignore comment that names a rule that does not exist.
func (r *run) unknownRules(release *renderer.Release) []*renderer.Failure {
	failures := append(ignore.CheckEntries(r.Filter.Ignore), r.Filter.Levels.Check()...)
	if release != nil {
		for _, file := range inspect.OwnFiles(release) {
			failures = append(failures, ignore.CheckComments(file)...)
		}
	}
	return failures
}

// findings returns a finding for each problem and failure of a result, and for each risky value of its release.
func (r *run) findings(ctx context.Context, result judge.Result) []finding.Finding {
	findings := diagnose.Findings(result)
	if result.Release == nil && r.FromTool {
		return append(findings, pitfall.RepeatedKeys(r.Values)...)
	} else if result.Release == nil {
		return findings
	}
	if r.pitfalls == nil {
		r.pitfalls = pitfall.Begin(result.Release, &r.background)
	}
	findings, notes := r.pitfalls(result, findings)
	r.notes = append(r.notes, notes...)
	findings = slices.DeleteFunc(findings, r.isForOtherValues)
	if r.Checks.UnreadDefaults && !r.LacksDocuments { // a missing dependency may read any key
		findings = append(findings, pitfall.UnreadDefaults(result, findings)...)
	}
	r.blameReusedValues(ctx, result, findings)
	return findings
}

// inputFile returns the job's main file. Report formats that need a file for every finding use it for a finding that
// has no location.
func (r *run) inputFile() string {
	if r.chartIsFolder() {
		return path.Join(filepath.ToSlash(r.Input.Chart), "Chart.yaml")
	}
	return r.Input.String()
}

// resourcesOf returns each resource of a result, with its status.
func resourcesOf(result judge.Result) (resources []finding.CheckedResource) {
	statuses := map[*renderer.Document]finding.Status{}
	for _, p := range result.Problems {
		if !p.Warning {
			statuses[p.Document] = finding.Invalid
		} else if p.Rule == rule.Unchecked {
			statuses[p.Document] = cmp.Or(statuses[p.Document], finding.Unchecked)
		}
	}
	for _, d := range result.Documents {
		checked := finding.CheckedResource{Resource: result.Resource(d), File: d.Template}
		checked.Status = cmp.Or(statuses[d], finding.Valid)
		if source := d.Source(); source != nil {
			checked.File = source.Path
		}
		if result.Checker.Skips(d) && checked.Status == finding.Valid {
			checked.Status = finding.Skipped
		}
		resources = append(resources, checked)
	}
	return resources
}

// markRandomNames records in each finding which object names change from run to run.
func (r *run) markRandomNames(findings []finding.Finding, result judge.Result) {
	if result.Release == nil || len(findings) == 0 {
		return
	}
	mentioned := slices.DeleteFunc(slices.Clone(result.Documents), func(d *renderer.Document) bool {
		name := d.Head().Name
		return name == "" || !slices.ContainsFunc(findings, func(f finding.Finding) bool {
			return f.Resource.Name == name || strings.Contains(f.Message, name)
		})
	})
	var names map[string]string
	r.panics.Run(func() { names = rerender.RandomNames(result.Release, mentioned) })
	for i := range findings {
		findings[i].RandomNames = names
	}
}
