package explore

import (
	"maps"
	"slices"

	"helm-validate/internal/base/flow"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
)

// An outcome is the chart, rendered and checked under a plan.
type outcome struct {
	judge.Result
	plan    plan
	visited flow.Visits
}

// reach returns the templates whose output a plan can change.
func (x *exploration) reach(p plan) []string {
	reached := map[string]bool{}
	for name, reading := range x.chart.Readings {
		if reading.ChangesValues || x.reaches(p, name) {
			for _, template := range reading.Templates {
				reached[template] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(reached))
}

func (x *exploration) reaches(p plan, template string) bool {
	reading := x.chart.Readings[template]
	return reading.APIs && len(p.apis) > 0 || slices.ContainsFunc(p.assignments, func(a assignment) bool { return reading.Sees(a.key) })
}

// render runs only the templates that a plan reaches, and takes the others as they were.
func (x *exploration) render(p plan) outcome { return x.renderOnly(p, x.reach(p)) }

func (x *exploration) renderOnly(p plan, templates []string) outcome {
	values, options := x.base.Release.UserValues(), x.Options
	for _, a := range p.assignments {
		values = values.With(a.key, a.value)
	}
	options.APIVersions = slices.Concat(options.APIVersions, p.apis)
	release, err := x.Chart.Release(values, options)
	if err != nil {
		return outcome{plan: p} // our values do not fit the chart
	}
	visited := flow.Visits{}
	output, checker := release.Survey(visited, templates...), x.checker
	checker.Validator = checker.Validator.WithCRDs(judge.CRDs(output.Documents)...)
	x.Secrets.AddDocuments(output.Documents)
	if len(templates) > 0 && len(visited) > 0 {
		output.Documents = append(output.Documents, slices.DeleteFunc(slices.Clone(x.start.Documents), func(d *renderer.Document) bool {
			_, rendered := slices.BinarySearch(templates, d.Template)
			return rendered
		})...)
	}
	result, _ := checker.Output(output) // a schema that cannot be had leaves its kind unchecked
	result.Release = release
	return outcome{result, p, visited}
}
