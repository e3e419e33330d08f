package cli

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/cluster"
	"helm-validate/internal/engine"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// checkMatrix checks a job once for each version and each file of --each-values. Versions
// take turns, since feature gates are global, and the values of one run in parallel.
func (s *session) checkMatrix(base engine.Job, o *options, matched patternUse) (reports []finding.Report, err error) {
	jobs, err := s.forEachValues(base, o, matched)
	if err != nil {
		return nil, err
	}
	ctx, stop := guard()
	defer stop()
	versions, _ := o.versions()
	for _, version := range versions {
		more, err := parallel.Try(jobs, func(job engine.Job) (_ finding.Report, err error) {
			if job, err = o.forVersion(job, version); err != nil {
				return finding.Report{}, err
			}
			return engine.Check(ctx, job, s.env())
		})
		if reports = append(reports, more...); err != nil {
			return reports, err
		}
	}
	return reports, nil
}

// forVersion returns a job for one of the versions.
func (o *options) forVersion(job engine.Job, version string) (_ engine.Job, err error) {
	versions, from := o.versions()
	if job.Cluster, err = withVersion(job.Cluster, version, from); len(versions) > 1 {
		job.Label = strings.TrimSpace(job.Label + " --kube-version " + job.Cluster.Version.Value.String())
	}
	return job, err
}

// versions returns at least one, which may be empty. Of the two settings for them, the one
// that is nearer to the command line counts.
func (o *options) versions() ([]string, cluster.Source) {
	versions, from := o.kubeVersions, o.origins["kube-versions"]
	if single := o.origins["kube-version"]; len(versions) == 0 || single > from {
		versions, from = []string{o.kubeVersion}, single
	}
	if from == fromFlag {
		return versions, cluster.Flag
	}
	return versions, cluster.Settings
}

// forEachValues returns a job for each file of --each-values, or else just one.
func (s *session) forEachValues(base engine.Job, o *options, matched patternUse) (jobs []engine.Job, err error) {
	if base.Input.Chart == "" {
		matched.add(o.eachValues, false)
		s.upgrade(&base, o)
		return []engine.Job{base}, nil
	}
	for _, pattern := range o.eachValues {
		files, err := valuesFiles(base.Input, pattern)
		if err != nil {
			return nil, fmt.Errorf("--each-values %s: %w", pattern, err)
		}
		matched.add([]string{pattern}, len(files) > 0)
		for _, file := range files {
			if err := o.checkEachValuesFile(file); err != nil {
				return nil, err
			}
			job := base
			job.Label = "-f " + filepath.ToSlash(file)
			if job.Values, err = s.layers(o.values, file); err != nil {
				return nil, err
			}
			s.upgrade(&job, o, file)
			jobs = append(jobs, job)
		}
	}
	valuesByLabel := map[string][]renderer.Layer{}
	for i := range jobs {
		valuesByLabel[jobs[i].Label] = jobs[i].Values
		jobs[i].OtherValues = valuesByLabel
	}
	if jobs == nil {
		base.Values, err = s.layers(o.values)
		s.upgrade(&base, o)
		jobs = []engine.Job{base}
	}
	return jobs, err
}

// valuesFiles tries a pattern in the chart's folder, and then in the working one.
func valuesFiles(in engine.Input, pattern string) ([]string, error) {
	if len(in.Manifests) > 0 {
		return nil, nil // they have been rendered already
	} else if files, _ := filepath.Glob(filepath.Join(in.Chart, pattern)); len(files) > 0 {
		return files, nil
	}
	return filepath.Glob(pattern)
}

// patternUse says of each pattern of --each-values whether it has matched any file in the run.
type patternUse map[string]bool

func (u patternUse) add(patterns []string, matches bool) {
	for _, pattern := range patterns {
		u[pattern] = u[pattern] || matches
	}
}

func (u patternUse) report() (report finding.Report) {
	for _, pattern := range slices.Sorted(maps.Keys(u)) {
		if !u[pattern] {
			report.Findings = append(report.Findings, finding.Finding{
				Severity: finding.Warning, Rule: rule.EmptyInput, Cause: finding.Cause{Rule: rule.EmptyInput, Text: pattern},
				Message: "--each-values " + pattern + " matches no file",
				Hint:    "it is tried in each chart's folder, and then in the working one",
			})
		}
	}
	return report
}
