package renderer

import (
	"maps"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"helm-validate/internal/flow"
	"helm-validate/internal/gotemplate"
)

// A Map describes the paths through a chart's templates, for exploring them.
type Map struct {
	Branches []Branch
	// Keys is the top of the keys that the templates mention.
	Keys *flow.Key
	// Switches are the conditions of subcharts, and Choices the enums of values.schema.json.
	Switches []Path
	Choices  []Choice
}

// A Branch is the body or the else of an if, with or range, unless that is empty.
type Branch struct {
	// Place is the action that decides on it.
	Place Place
	// First is its first node, which is among those visited if the branch was rendered.
	First parse.Node
	Ways  []flow.Reach
	// Switches must be on for its subchart to render.
	Switches []Path
}

// A Choice is a key with the values that it may have.
type Choice struct {
	Key    Path
	Values []any
}

// Map lists, in order, the branches of the chart's own templates, or those of its subcharts too.
func (c *Chart) Map(withSubcharts bool) Map {
	analysis := flow.New(c.top.Chart)
	analysis.Remember = true
	c.follow(analysis, nil)
	m := Map{Keys: analysis.Values}
	switches := map[*unit][]Path{}
	for u := range c.top.units {
		switches[u] = switches[u.parent]
		if condition, _, _ := strings.Cut(u.dependency.Condition, ","); condition != "" {
			key := u.parent.Prefix.Join(dotted(strings.TrimSpace(condition)))
			switches[u], m.Switches = append(slices.Clip(switches[u]), key), append(m.Switches, key)
		}
		if u != c.top && !withSubcharts {
			continue
		}
		for _, t := range u.Templates {
			for site, first := range gotemplate.Branches(t) {
				start, end := site.Bounds()
				m.Branches = append(m.Branches, Branch{Place{c.templates[t.Name].file, start, end}, first, analysis.Branches[first], switches[u]})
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

func choices(schema *jsonschema.Schema, at Path) (found []Choice) {
	for schema.Ref != nil {
		schema = schema.Ref
	}
	if len(schema.Enum) > 0 && len(at) > 0 {
		return []Choice{{at, schema.Enum}}
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		if len(at) < deepestChoice {
			found = append(found, choices(schema.Properties[name], at.Child(name))...)
		}
	}
	return found
}

// Survey renders with tracing, and also returns the nodes that ran. It leaves out crds/,
// which no value can change.
func (r *Release) Survey() (Output, map[parse.Node]bool) {
	if failures := slices.DeleteFunc(r.checkValues(), (*Failure).Warning); len(failures) > 0 {
		return Output{Failures: failures}, nil
	}
	files, visited := r.trace(nil)
	return r.outputOf(files), visited
}
