package flow

import (
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/gotemplate"
)

// A BranchMap describes the branches of a chart's templates, so that --explore can find values that reach each one.
type BranchMap struct {
	Branches []Branch
	// Keys is the root of the tree of keys that the templates mention.
	Keys *Key
	// Switches are the keys that enable subcharts, from the conditions in Chart.yaml.
	Switches []fieldpath.Path
	// Choices are the keys that have an enum in values.schema.json.
	Choices []Choice
	// Declared returns what values.schema.json says about a key. Steps of the key may be the wildcard [Any].
	Declared func(key fieldpath.Path) Declaration
	// Readings maps the name of each template that Helm renders to what its output depends on. It has no entry for a
	// file such as _helpers.tpl.
	Readings map[string]Dependencies
}

// A Branch is a non-empty body or else block of an if, with or range.
type Branch struct {
	// File, Line and Column locate the if, with or range.
	File         string
	Line, Column int
	// First is the branch's first node. The branch was rendered if this node is in Visits.
	First  parse.Node
	Routes []Route
	// Switches are the keys that must be true for the branch's subchart to be rendered.
	Switches []fieldpath.Path
}

// CallsFail reports whether the branch calls the function fail.
func (b Branch) CallsFail() bool {
	if len(b.Routes) == 0 {
		return false
	}
	branch := gotemplate.Branch(b.Routes[0].Site.Node)
	list := branch.List
	if len(list.Nodes) == 0 || list.Nodes[0] != b.First {
		list = branch.ElseList
	}
	return slices.ContainsFunc(list.Nodes, func(node parse.Node) bool {
		action, isAction := node.(*parse.ActionNode)
		return isAction && action.Pipe.Cmds[len(action.Pipe.Cmds)-1].Args[0].String() == "fail"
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
		seen[c] = true
		if c.Key != nil {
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
	for _, route := range b.Routes {
		visit(route.When)
	}
	return keys
}

// A Declaration is what values.schema.json says about a key. It is empty if the key has no schema.
type Declaration struct {
	// Zero is the empty value of the key's type.
	Zero any
	// Values is the key's enum, if it has one.
	Values []any
	// Closed is set for a map with additionalProperties: false.
	Closed bool
}

// A Choice is a key with the values that it may have.
type Choice struct {
	Key    fieldpath.Path
	Values []any
}

// A Scope says whether a BranchMap includes the branches of subcharts.
type Scope struct{ WithSubcharts bool }

// Visits is the set of template nodes that a render executed.
type Visits map[parse.Node]bool

// Dependencies lists what the output of one template depends on. It omits the keys that are read inside strings
// passed to tpl, so it shows which templates a change affects, but cannot prove that the others are unaffected.
type Dependencies struct {
	// Templates are the template itself, and those that it includes.
	Templates []string
	// APIs is set if the template calls .Capabilities.APIVersions.Has.
	APIs bool
	// ChangesValues is set if the template modifies .Values, so that other templates may depend on it.
	ChangesValues bool
	keys          *Key
}

var valuesChange = regexp.MustCompile(`\b(set|unset|\w*[mM]erge\w*) +\$?\.Values|\bset +[$.] +"Values"`)

// ChangesValues reports whether a template's text modifies .Values.
func ChangesValues(text string) bool {
	for line := range strings.Lines(text) {
		// The regular expression is slow, so it gets only the lines that may call set, merge or mustMerge.
		if (strings.Contains(line, "set ") || strings.Contains(line, "erge")) && valuesChange.MatchString(line) {
			return true
		}
	}
	return false
}

// Read analyses one template on its own. switches are the keys that enable its subchart, which count
// as read. Read may be called concurrently.
func (a *Analysis) Read(chart *Chart, template *gotemplate.Template, switches []fieldpath.Path) Dependencies {
	alone := a.Fork()
	alone.entered = map[*gotemplate.Template]bool{}
	alone.Run(chart, template)
	for _, key := range switches {
		alone.Values.Mention(key)
	}
	dependencies := Dependencies{APIs: len(alone.APIs) > 0, keys: alone.Values}
	dependencies.ChangesValues = ChangesValues(template.Text)
	for entered := range alone.entered {
		if !entered.Partial() {
			dependencies.Templates = append(dependencies.Templates, entered.Name)
		}
	}
	return dependencies
}

// DependsOn reports whether a change to a key can change the output.
func (d Dependencies) DependsOn(key fieldpath.Path) bool { return d.keys.isAffectedBy(key) }

func (k *Key) isAffectedBy(path fieldpath.Path) bool {
	if k == nil {
		return false
	}
	return len(path) == 0 || k.whole || k.Has(Tested|Replaceable|Merged) ||
		k.children[path[0].Key].isAffectedBy(path[1:]) || k.children[Any].isAffectedBy(path[1:])
}
