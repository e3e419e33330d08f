package chartindex

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/textfile"
)

// NewAnalysis returns a static analysis of how the chart's templates use its values, with no template analysed yet.
func (c *Index) NewAnalysis() *flow.Analysis { return c.blankAnalysis().Fork() }

// AnalysisOf returns the flow analysis of one template. The result does not depend on values, so it is
// computed once for all releases of the chart.
func (c *Index) AnalysisOf(t *Template) *flow.Analysis {
	analysis, _ := c.analyses.Do(t.Name, func() (*flow.Analysis, error) {
		analysis := c.NewAnalysis()
		analysis.Remember = true
		analysis.Run(t.Component.Chart, t.Template)
		return analysis, nil
	})
	return analysis
}

// follow runs an analysis on all templates, and on each value or chart file that may be passed to tpl.
func (c *Index) follow(analysis *flow.Analysis, values map[string]any) {
	documents := []any{values}
	for u := range c.Top.All {
		documents = append(documents, u.Loaded.Defaults)
	}
	var texts []string
	for _, value := range fieldpath.Walk(documents) {
		if text := fieldpath.As[string](value); strings.Contains(text, "{{") {
			texts = append(texts, text)
		}
	}
	for u := range c.Top.All {
		for _, t := range u.Templates {
			if !t.Partial() {
				analysis.Run(u.Chart, t)
			}
		}
		own := slices.Clone(texts)
		for name, file := range u.Files {
			if !strings.HasPrefix(name, "templates/") && !strings.HasSuffix(name, ".md") && name != "values.yaml" {
				own = append(own, file.Text)
			}
		}
		for _, text := range own {
			if strings.Contains(text, "{{") && !u.Loaded.Library {
				analysis.Run(u.Chart, gotemplate.New("tpl", text))
			}
		}
	}
}

// Helpers returns the names that templates can include.
func (c *Index) Helpers() []string { return slices.Sorted(c.NewAnalysis().Defined()) }

// MentionsIn returns the keys that one template and its helpers can read.
func (c *Index) MentionsIn(template string) *flow.Key {
	analysis, t := c.NewAnalysis(), c.Templates[template]
	analysis.Run(t.Component.Chart, t.Template)
	return analysis.Values
}

// Mentions returns the keys that the templates or Helm can read, or nil if the analysis is incomplete. values
// are searched for texts that may be passed to tpl.
func (c *Index) Mentions(values map[string]any) *flow.Key {
	analysis := c.NewAnalysis()
	c.follow(analysis, values)
	if analysis.Incomplete {
		return nil
	}
	for _, key := range c.ReadByHelm() {
		// Leave out tags and exports, or they would be suggested as the fix for unrelated keys with similar names.
		if key.Field() != "tags" && key.Field() != "exports" {
			analysis.Values.Mention(key)
		}
	}
	return analysis.Values
}

// Warm precomputes what is needed to find the values that reach some templates, and the lines that set those values.
func (c *Index) Warm(templates []string) {
	for _, name := range templates {
		c.AnalysisOf(c.Templates[name])
	}
	if defaults := c.Top.Defaults; defaults.File != nil {
		defaults.Trees()
	}
}

// AnalysisFor returns the analysis of the template in which a call stack begins.
func (c *Index) AnalysisFor(stack []gotemplate.Site) *flow.Analysis {
	return c.AnalysisOf(c.Caller(stack))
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
func (c *Index) Inputs(stack []gotemplate.Site, operand string, values map[string]any) (inputs []Input) {
	for _, input := range c.AnalysisFor(stack).Inputs(stack, operand) {
		for _, key := range input.Key.Expand(values) {
			inputs = append(inputs, Input{Key: key, IsName: input.IsName})
		}
	}
	return inputs
}

// Caller returns the template in which a call stack begins.
func (c *Index) Caller(stack []gotemplate.Site) *Template {
	return c.Templates[stack[len(stack)-1].Template.Name]
}

// Map lists the branches of each if, with and range in the templates, with the keys that decide which branch is taken.
func (c *Index) Map(scope flow.Scope) flow.BranchMap {
	analysis := c.NewAnalysis()
	analysis.Remember = true
	c.follow(analysis, nil)
	m := flow.BranchMap{Keys: analysis.Values, Declared: c.declared, Readings: map[string]flow.Dependencies{}}
	switches := map[*Component][]fieldpath.Path{}
	for u := range c.Top.All {
		switches[u] = switches[u.Parent]
		if condition, _, _ := strings.Cut(u.Dependency.Condition, ","); condition != "" {
			key := u.Parent.Prefix.Join(Dotted(strings.TrimSpace(condition)))
			switches[u] = append(slices.Clip(switches[u]), key)
			m.Switches = append(m.Switches, key)
		}
		if u != c.Top && !scope.WithSubcharts {
			continue
		}
		for _, t := range u.Templates {
			for site, first := range gotemplate.Branches(t) {
				file := c.Templates[t.Name].File
				start, _ := site.Bounds()
				line, column := textfile.Place{File: file, Start: start}.Position()
				m.Branches = append(m.Branches, flow.Branch{
					File: file.Path, Line: line, Column: column, First: first,
					Routes: analysis.Branches[first], Switches: switches[u],
				})
			}
		}
		if u.Files[SchemaFile] != nil {
			if schema, err := u.ValuesSchema(false); err == nil {
				m.Choices = append(m.Choices, choices(schema.Schema, u.Prefix)...)
			}
		}
	}
	templates := slices.DeleteFunc(slices.Collect(maps.Values(c.Templates)), (*Template).Partial)
	for i, dependencies := range parallel.Map(templates, func(t *Template) flow.Dependencies {
		return analysis.Read(t.Component.Chart, t.Template, switches[t.Component])
	}) {
		m.Readings[templates[i].Name] = dependencies
	}
	return m
}

// maxChoiceDepth limits the search for enums, because a schema can refer to itself.
const maxChoiceDepth = 8

// choices returns the keys that have an enum in a schema.
func choices(schema *jsonschema.Schema, at fieldpath.Path) (found []flow.Choice) {
	for schema.Ref != nil {
		schema = schema.Ref
	}
	if len(schema.Enum) > 0 && len(at) > 0 {
		return []flow.Choice{{Key: at, Values: schema.Enum}}
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		if len(at) < maxChoiceDepth {
			found = append(found, choices(schema.Properties[name], at.Child(name))...)
		}
	}
	return found
}

var zeros = map[string]any{
	"boolean": false, "string": "", "integer": 0.0, "number": 0.0, "array": []any{}, "object": map[string]any{},
}

// declared returns what the schemas say about a key.
func (c *Index) declared(key fieldpath.Path) (d flow.Declaration) {
	for u := range c.Top.All {
		if u.Files[SchemaFile] == nil || !key.Within(u.Prefix) {
			continue
		}
		top, _ := u.ValuesSchema(false) // a schema that does not compile declares nothing
		if schema := schemaAt(top.Schema, key[len(u.Prefix):]); schema != nil {
			d = flow.Declaration{Values: schema.Enum, Closed: schema.AdditionalProperties == false}
			for _, name := range slices.Backward(schema.Types) {
				if zero, known := zeros[name]; known {
					d.Zero = zero
				}
			}
		}
	}
	return d
}

func schemaAt(schema *jsonschema.Schema, key fieldpath.Path) *jsonschema.Schema {
	for schema != nil && schema.Ref != nil {
		schema = schema.Ref
	}
	if schema == nil || len(key) == 0 {
		return schema
	}
	items, _ := schema.Items.(*jsonschema.Schema)
	others, _ := schema.AdditionalProperties.(*jsonschema.Schema)
	child := cmp.Or(schema.Properties[key[0].Key], items, schema.Items2020, others)
	if child == nil && key[0].Key == flow.Any && len(schema.Properties) > 0 {
		// A template that ranges over a map treats all its entries alike, so use the schema of any one of them.
		child = schema.Properties[slices.Min(slices.Collect(maps.Keys(schema.Properties)))]
	}
	return schemaAt(child, key[1:])
}
