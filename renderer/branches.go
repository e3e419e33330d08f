package renderer

import (
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"helm-validate/internal/base/flow"
	"helm-validate/internal/base/gotemplate"
)

// Map lists the branches of the templates, in order. It is for the command alone.
func (c *Chart) Map(scope flow.Scope) flow.Map {
	analysis := flow.New(c.top.Chart)
	analysis.Remember = true
	c.follow(analysis, nil)
	m := flow.Map{Keys: analysis.Values}
	switches := map[*unit][]Path{}
	for u := range c.top.units {
		switches[u] = switches[u.parent]
		if condition, _, _ := strings.Cut(u.dependency.Condition, ","); condition != "" {
			key := u.parent.Prefix.Join(dotted(strings.TrimSpace(condition)))
			switches[u], m.Switches = append(slices.Clip(switches[u]), key), append(m.Switches, key)
		}
		if u != c.top && !scope.WithSubcharts {
			continue
		}
		for _, t := range u.Templates {
			for site, first := range gotemplate.Branches(t) {
				file := c.templates[t.Name].file
				start, _ := site.Bounds()
				line, column := Place{File: file, Start: start}.Position()
				m.Branches = append(m.Branches, flow.Branch{
					File: file.Path, Line: line, Column: column, First: first, Ways: analysis.Branches[first], Switches: switches[u],
				})
			}
		}
		if u.files[schemaFile] != nil {
			if schema, err := u.valuesSchema(false); err == nil {
				m.Choices = append(m.Choices, choices(schema.Schema, u.Prefix)...)
			}
		}
	}
	return m
}

// deepestChoice ends the search of a schema that refers to itself.
const deepestChoice = 8

func choices(schema *jsonschema.Schema, at Path) (found []flow.Choice) {
	for schema.Ref != nil {
		schema = schema.Ref
	}
	if len(schema.Enum) > 0 && len(at) > 0 {
		return []flow.Choice{{Key: at, Values: schema.Enum}}
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		if len(at) < deepestChoice {
			found = append(found, choices(schema.Properties[name], at.Child(name))...)
		}
	}
	return found
}
