package chartindex

import (
	"maps"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/template/gotemplate"
)

// NewAnalysis returns a static analysis of how the chart's templates use its values, with no template analysed yet.
func (x *Index) NewAnalysis() *flow.Analysis { return x.blankAnalysis().Fork() }

// AnalysisOf returns the flow analysis of one template. The result does not depend on values, so it is
// computed once for all releases of the chart.
func (x *Index) AnalysisOf(t *Template) *flow.Analysis {
	return x.analyses.Get(t.Name, func() *flow.Analysis {
		analysis := x.NewAnalysis()
		analysis.Remember = true
		analysis.Run(t.Component.Chart, t.Template)
		return analysis
	})
}

// analyseAll runs an analysis on all templates, and on each value or chart file that may be passed to tpl.
func (x *Index) analyseAll(analysis *flow.Analysis, values map[string]any) {
	documents := []any{values}
	for c := range x.Top.All {
		documents = append(documents, c.Loaded.Defaults)
	}
	var texts []string
	for _, value := range fieldpath.Walk(documents) {
		if text := fieldpath.As[string](value); strings.Contains(text, "{{") {
			texts = append(texts, text)
		}
	}
	for c := range x.Top.All {
		for _, t := range c.Templates {
			if !t.Partial() {
				analysis.Run(c.Chart, t)
			}
		}
		own := slices.Clone(texts)
		for name, file := range c.Files {
			if !strings.HasPrefix(name, "templates/") && !strings.HasSuffix(name, ".md") && name != "values.yaml" {
				own = append(own, file.Text)
			}
		}
		for _, text := range own {
			if strings.Contains(text, "{{") && !c.Loaded.Library {
				analysis.Run(c.Chart, gotemplate.New("tpl", text))
			}
		}
	}
}

// Helpers returns the names that templates can include.
func (x *Index) Helpers() []string { return slices.Sorted(x.NewAnalysis().Defined()) }

// MentionsIn returns the keys that one template and its helpers can read.
func (x *Index) MentionsIn(template string) *flow.Key {
	analysis, t := x.NewAnalysis(), x.Templates[template]
	analysis.Run(t.Component.Chart, t.Template)
	return analysis.Values
}

// Mentions returns the keys that the templates or Helm can read, or nil if the analysis is incomplete. values
// are searched for texts that may be passed to tpl.
func (x *Index) Mentions(values map[string]any) *flow.Key {
	analysis := x.NewAnalysis()
	x.analyseAll(analysis, values)
	if analysis.Incomplete {
		return nil
	}
	for _, key := range x.ReadByHelm() {
		// Leave out tags and exports, or they would be suggested as the fix for unrelated keys with similar names.
		if key.Field() != "tags" && key.Field() != "exports" {
			analysis.Values.Mention(key)
		}
	}
	return analysis.Values
}

// Warm precomputes what is needed to find the values that reach some templates, and the lines that set those values.
func (x *Index) Warm(templates []string) {
	for _, name := range templates {
		x.AnalysisOf(x.Templates[name])
	}
	if defaults := x.Top.Defaults; defaults.File != nil {
		defaults.Trees()
	}
}

// AnalysisFor returns the analysis of the template in which a call stack begins.
func (x *Index) AnalysisFor(stack []gotemplate.Site) *flow.Analysis {
	return x.AnalysisOf(x.Caller(stack))
}

// An Input is a key of the values that a template action uses.
type Input struct {
	Key fieldpath.Path
	// IsName is set if the action prints the key's name, not its value.
	IsName bool
	// Printed is what the action printed, if that is known.
	Printed string
}

// Inputs returns the keys of values that flow into an operand, such as .port, of the first action of a call stack.
// The operand "" means the whole action.
func (x *Index) Inputs(stack []gotemplate.Site, operand string, values map[string]any) (inputs []Input) {
	for _, input := range x.AnalysisFor(stack).Inputs(stack, operand) {
		for _, key := range input.Key.Expand(values) {
			inputs = append(inputs, Input{Key: key, IsName: input.IsName})
		}
	}
	return inputs
}

// Caller returns the template in which a call stack begins.
func (x *Index) Caller(stack []gotemplate.Site) *Template {
	return x.Templates[stack[len(stack)-1].Template.Name]
}

// Map lists, for --explore, the branches of each if, with and range in the templates, with the keys that decide which
// branch is taken.
func (x *Index) Map(scope flow.Scope) flow.BranchMap {
	analysis := x.NewAnalysis()
	analysis.Remember = true
	x.analyseAll(analysis, nil)
	m := flow.BranchMap{Keys: analysis.Values, Declared: x.declared, Readings: map[string]flow.Dependencies{}}
	switches := map[*Component][]fieldpath.Path{}
	for c := range x.Top.All {
		switches[c] = switches[c.Parent]
		if condition, _, _ := strings.Cut(c.Dependency.Condition, ","); condition != "" {
			key := c.Parent.Prefix.Join(Dotted(strings.TrimSpace(condition)))
			switches[c] = append(slices.Clip(switches[c]), key)
			m.Switches = append(m.Switches, key)
		}
		if c != x.Top && !scope.WithSubcharts {
			continue
		}
		for _, t := range c.Templates {
			for site, first := range gotemplate.Branches(t) {
				action := x.OriginOf([]gotemplate.Site{site})
				line, column := action.Position()
				m.Branches = append(m.Branches, flow.Branch{
					File: action.File.Path, Line: line, Column: column, First: first,
					Routes: analysis.Branches[first], Switches: switches[c],
				})
			}
		}
		if c.Files[SchemaFile] != nil {
			if schema, err := c.ValuesSchema(false); err == nil {
				m.Choices = append(m.Choices, choices(schema.Schema, c.Prefix)...)
			}
		}
	}
	templates := slices.DeleteFunc(slices.Collect(maps.Values(x.Templates)), (*Template).Partial)
	for i, dependencies := range parallel.Map(templates, func(t *Template) flow.Dependencies {
		return analysis.Read(t.Component.Chart, t.Template, switches[t.Component])
	}) {
		m.Readings[templates[i].Name] = dependencies
	}
	return m
}
