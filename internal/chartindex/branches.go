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

// Map lists the branches of the templates in order, with the keys that decide which branch is taken.
func (c *Index) Map(scope flow.Scope) flow.BranchMap {
	analysis := c.NewAnalysis()
	analysis.Remember = true
	c.follow(analysis, nil)
	m := flow.BranchMap{Keys: analysis.Values, Declared: c.declared}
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
	m.Readings = c.readings(analysis, switches)
	return m
}

// readings returns what each template depends on, by its name.
func (c *Index) readings(
	analysis *flow.Analysis, switches map[*Component][]fieldpath.Path,
) map[string]flow.Dependencies {
	templates := slices.DeleteFunc(slices.Collect(maps.Values(c.Templates)), (*Template).Partial)
	readings := map[string]flow.Dependencies{}
	for i, reading := range parallel.Map(templates, func(t *Template) flow.Dependencies {
		return analysis.Read(t.Component.Chart, t.Template, switches[t.Component])
	}) {
		readings[templates[i].Name] = reading
	}
	return readings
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
		// The entries of a range have the same shape, so any property will do.
		child = schema.Properties[slices.Min(slices.Collect(maps.Keys(schema.Properties)))]
	}
	return schemaAt(child, key[1:])
}
