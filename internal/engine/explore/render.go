package explore

import (
	"maps"
	"slices"

	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/engine/judge"
)

// An outcome is the result of rendering and checking the chart with a plan applied.
type outcome struct {
	judge.Result
	plan    plan
	visited flow.Visits
}

// affectedTemplates returns the sorted names of the templates whose output a plan can change.
func (x *exploration) affectedTemplates(p plan) []string {
	reached := map[string]bool{}
	for name, reading := range x.chart.Readings {
		if reading.ChangesValues || x.affects(p, name) {
			for _, template := range reading.Templates {
				reached[template] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(reached))
}

func (x *exploration) affects(p plan, template string) bool {
	reading := x.chart.Readings[template]
	return reading.APIs && len(p.apis) > 0 ||
		slices.ContainsFunc(p.assignments, func(a assignment) bool { return reading.DependsOn(a.key) })
}

// render renders only the templates that a plan affects, and reuses the initial output of the others.
func (x *exploration) render(p plan) outcome { return x.renderOnly(p, x.affectedTemplates(p)) }

// renderOnly renders the named templates with a plan applied, or all templates if none is named.
func (x *exploration) renderOnly(p plan, templates []string) outcome {
	values := x.base.Release.UserValues
	options := x.Options
	for _, a := range p.assignments {
		values = values.With(a.key, a.value)
	}
	options.APIVersions = slices.Concat(options.APIVersions, p.apis)
	release, err := x.Chart.Release(values, options)
	if err != nil {
		return outcome{plan: p} // Helm rejects the planned values
	}
	visited := flow.Visits{}
	output := release.Survey(visited, templates...)
	checker := x.checker
	checker.Validator = checker.Validator.WithCRDs(judge.CRDs(output.Documents)...)
	x.Secrets.AddDocuments(output.Documents)
	if len(templates) > 0 && len(visited) > 0 {
		for _, d := range x.start.Documents {
			if _, rendered := slices.BinarySearch(templates, d.Template); !rendered {
				output.Documents = append(output.Documents, d)
			}
		}
	}
	result, _ := checker.Output(output) // if a schema cannot be loaded, its kind is left unchecked
	result.Release = release
	return outcome{result, p, visited}
}
