package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"helm-validate/internal/base/parallel"
	"helm-validate/internal/engine/explore"
	"helm-validate/renderer"
)

// validateChart reads a chart once. Versions take turns, and the values of one run in parallel.
func (o *options) validateChart(reference string, crds []map[string]any, t *tally) error {
	targets, err := o.targets()
	if err != nil {
		return err
	}
	var chart *renderer.Chart
	parallel.Do(func() { chart, err = o.loadChart(reference, o.remote) }, targets[0].checker.WarmUp)
	if failure, refused := errors.AsType[*renderer.Failure](err); refused {
		t.fail(o, failure)
		return nil
	} else if err != nil {
		return err
	} else if chart.Library() {
		t.note("%s is a library chart, and has nothing to validate", reference)
		return nil
	}
	variants, err := o.valuesMatrix(reference)
	if err != nil {
		return err
	}
	t.matrixFiles += len(slices.DeleteFunc(slices.Clone(variants), func(file string) bool { return file == "" }))
	var surveys []*explore.Survey
	for _, target := range targets {
		target := target.withCRDs(crds)
		examinations, err := parallel.Try(variants, func(file string) (examination, error) {
			return target.withValues(file).examineChart(chart, t.watchdog)
		})
		if err != nil {
			return err
		}
		for _, e := range examinations {
			t.add(e)
			if e.survey != nil {
				surveys = append(surveys, e.survey)
			}
		}
	}
	if o.explore && slices.ContainsFunc(surveys, func(s *explore.Survey) bool { return s.Exhausted }) {
		t.note("%s was not explored to the end; --explore-budget allows more than %d renders", reference, o.exploreBudget)
	}
	if len(surveys) > 0 {
		t.report.Coverage = append(t.report.Coverage, explore.Coverage(reference, surveys, o.coverage))
	}
	return nil
}

// valuesMatrix returns the files of --each-values, or one empty name. A pattern is tried
// in the chart's folder, and then in the working one.
func (o *options) valuesMatrix(chart string) ([]string, error) {
	var files []string
	for _, pattern := range o.eachValues {
		found, err := filepath.Glob(filepath.Join(chart, pattern))
		if len(found) == 0 {
			found, err = filepath.Glob(pattern)
		}
		if err != nil {
			return nil, fmt.Errorf("--each-values %s: %w", pattern, err)
		}
		files = append(files, found...)
	}
	if len(files) == 0 {
		return []string{""}, nil
	}
	return files, nil
}

func (t *target) examineChart(chart *renderer.Chart, w *watchdog) (examination, error) {
	values, err := t.values.Read(t.helmVersion)
	if err != nil {
		return t.refusal(err)
	}
	if t, err = t.over(values); err != nil {
		return examination{}, err
	}
	release, err := chart.Release(values, t.render)
	if err != nil {
		return t.refusal(err)
	}
	result, err := t.checker.Release(release)
	if err != nil {
		return examination{}, err
	}
	e := t.examine(result)
	if t.explore || t.coverage {
		explorer := explore.Explorer{Chart: chart, Options: t.render, WithSubcharts: t.withSubcharts}
		explorer.Progress = func(renders int) { w.progress("exploring %s: %d renders", chart.Name(), renders) }
		if t.explore {
			explorer.Budget = t.exploreBudget
		}
		e.survey = explorer.Run(result, e.findings)
		e.findings = append(e.findings, e.survey.Findings...)
	}
	return e, nil
}

// refusal is a finding if Helm would refuse the chart, and otherwise keeps us from running.
func (t *target) refusal(err error) (examination, error) {
	if failure, refused := errors.AsType[*renderer.Failure](err); refused {
		return t.examine(failed(failure)), nil
	}
	return examination{}, err
}
