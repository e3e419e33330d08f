package flow

import (
	"slices"
	"text/template/parse"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/gotemplate"
)

// A Map describes the paths through a chart's templates, for exploring them.
type Map struct {
	Branches []Branch
	// Keys is the top of the keys that the templates mention.
	Keys *Key
	// Switches are the conditions of subcharts, and Choices the enums of values.schema.json.
	Switches []fieldpath.Path
	Choices  []Choice
	// Declared returns what values.schema.json says of a key, whose steps may be Any.
	Declared func(key fieldpath.Path) Declaration
	// Readings are by the name of each template that prints something of its own.
	Readings map[string]Reading
}

// A Branch is the body or the else of an if, with or range, unless that is empty.
type Branch struct {
	// File, Line and Column are those of the action that decides on it.
	File         string
	Line, Column int
	// First is its first node, which is among those visited if the branch was rendered.
	First parse.Node
	Ways  []Reach
	// Switches must be on for its subchart to render.
	Switches []fieldpath.Path
}

// Refuses reports whether the branch is one that calls fail.
func (b Branch) Refuses() bool {
	if len(b.Ways) == 0 {
		return false
	}
	branch := gotemplate.Branch(b.Ways[0].Site.Node)
	list := branch.List
	if len(list.Nodes) == 0 || list.Nodes[0] != b.First {
		list = branch.ElseList
	}
	return slices.ContainsFunc(list.Nodes, func(node parse.Node) bool {
		action, is := node.(*parse.ActionNode)
		return is && action.Pipe.Cmds[len(action.Pipe.Cmds)-1].Args[0].String() == "fail"
	})
}

// Guards returns the keys that decide whether the branch is reached.
func (b Branch) Guards() (keys []fieldpath.Path) {
	seen := map[*Condition]bool{nil: true}
	var visit func(c *Condition)
	visit = func(c *Condition) {
		if seen[c] {
			return
		}
		if seen[c] = true; c.Key != nil {
			path := c.Key.Path()
			if i := slices.IndexFunc(path, func(step fieldpath.Step) bool { return step.Key == Any }); i >= 0 {
				path = path[:i]
			}
			keys = append(keys, path)
		}
		for _, operand := range c.Operands {
			visit(operand)
		}
	}
	for _, way := range b.Ways {
		visit(way.When)
	}
	return keys
}

// A Declaration is empty for a key that has no schema.
type Declaration struct {
	// Zero is the empty value of its type.
	Zero any
	// Values are all that it may have, if the schema lists them.
	Values []any
	// Closed is set for a map that takes only the keys that are declared.
	Closed bool
}

// A Choice is a key with the values that it may have.
type Choice struct {
	Key    fieldpath.Path
	Values []any
}

// A Scope says whose branches a Map has.
type Scope struct{ WithSubcharts bool }

// Visits holds the texts and actions that a render ran.
type Visits map[parse.Node]bool
