package flow

import (
	"text/template/parse"

	"helm-validate/internal/base/fieldpath"
)

// A Map describes the paths through a chart's templates, for exploring them.
type Map struct {
	Branches []Branch
	// Keys is the top of the keys that the templates mention.
	Keys *Key
	// Switches are the conditions of subcharts, and Choices the enums of values.schema.json.
	Switches []fieldpath.Path
	Choices  []Choice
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

// A Choice is a key with the values that it may have.
type Choice struct {
	Key    fieldpath.Path
	Values []any
}

// A Scope says whose branches a Map has.
type Scope struct{ WithSubcharts bool }

// Visits holds the texts and actions that a render ran.
type Visits map[parse.Node]bool
