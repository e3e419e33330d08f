// Package flow follows values through templates without rendering them. It takes every
// branch, enters every helper with the arguments of its call, and so learns which keys
// can be read, which keys each action can print, and when each branch is taken.
package flow

import (
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/gotemplate"
	"helm-validate/internal/base/parallel"
)

// A Site is a text or an action in a template.
type Site = gotemplate.Site

// A Chart is the top chart or a subchart, under its alias if it has one.
type Chart struct {
	Name      string
	Path      string         // as in shop/charts/db
	Prefix    fieldpath.Path // of its values
	Templates []*gotemplate.Template
	Subcharts []*Chart
}

// An Analysis grows with each template that is run.
type Analysis struct {
	// Values is the top of the keys that were mentioned.
	Values *Key
	// Branches holds, by its first node, each way in which a branch can be reached.
	Branches map[parse.Node][]Reach
	// Incomplete is set if the budget ran out or a template does not parse.
	Incomplete bool
	// Remember makes Inputs, AtRoot and PrintedAt work, at some cost.
	Remember bool

	top     *Chart
	defines map[string]define
	scopes  map[*Chart]*value
	calls   call // the top of all call stacks
	budget  int
	// entered, unless nil, gets each template that is run or called into.
	entered     map[*gotemplate.Template]bool
	asksForAPIs bool
}

// A Reach is one way to a branch.
type Reach struct {
	Site  Site // the if, with or range
	Chart *Chart
	When  *Condition
}

// A define is a helper, or a file under its own name.
type define struct {
	template *gotemplate.Template
	name     string
}

// root parses the file if need be. It is nil if that fails.
func (d define) root() *parse.ListNode {
	if trees, _ := d.template.Trees(); trees[d.name] != nil {
		return trees[d.name].Root
	}
	return nil
}

// nodeBudget ends the analysis of helpers whose calls multiply.
const nodeBudget = 2_000_000

// New prepares the analysis of a chart with all its subcharts.
func New(top *Chart) *Analysis {
	a := &Analysis{
		Values: &Key{}, Branches: map[parse.Node][]Reach{}, budget: nodeBudget,
		top: top, defines: map[string]define{}, scopes: map[*Chart]*value{},
	}
	templates := a.addScope(top)
	gotemplate.InHelmOrder(templates)
	// A file with no helper is parsed only once it is run or included.
	for i, trees := range parallel.Map(templates, helpersIn) {
		template := templates[i]
		a.defines[template.Name] = define{template, template.Name}
		a.Incomplete = a.Incomplete || trees == nil && template.MayHoldHelpers()
		for name, tree := range trees {
			if _, defined := a.defines[name]; !defined || !parse.IsEmptyTree(tree.Root) {
				a.defines[name] = define{template, name}
			}
		}
	}
	return a
}

func helpersIn(template *gotemplate.Template) (trees map[string]*parse.Tree) {
	if template.MayHoldHelpers() {
		trees, _ = template.Trees()
	}
	return trees
}

// Fork returns an analysis of the same chart that has run nothing, without finding the helpers again.
func (a *Analysis) Fork() *Analysis {
	fork := &Analysis{
		Values: &Key{}, Branches: map[parse.Node][]Reach{}, budget: nodeBudget,
		Incomplete: a.Incomplete, top: a.top, defines: a.defines, scopes: map[*Chart]*value{},
	}
	fork.addScope(a.top)
	return fork
}

// addScope makes the dot that the chart's templates start with.
func (a *Analysis) addScope(chart *Chart) []*gotemplate.Template {
	values := a.Values
	for _, step := range chart.Prefix {
		values = values.child(step.Key)
	}
	templates, subcharts := append([]*gotemplate.Template(nil), chart.Templates...), map[string]*value{}
	for _, subchart := range chart.Subcharts {
		templates = append(templates, a.addScope(subchart)...)
		subcharts[subchart.Name] = a.scopes[subchart]
	}
	a.scopes[chart] = &value{truth: known(true), fields: map[string]*value{
		"Values":    ofKey(values),
		"Subcharts": {fields: subcharts},
		"Chart":     {fields: map[string]*value{"Name": constant(chart.Name)}},
		"Template":  {fields: map[string]*value{"BasePath": constant(chart.Path + "/templates")}},
	}}
	return templates
}

// Run analyses one file of a chart. It may also be a text that the chart gives to tpl.
func (a *Analysis) Run(chart *Chart, template *gotemplate.Template) {
	if _, err := template.Trees(); err != nil && slices.Contains(chart.Templates, template) {
		a.Incomplete = true
	}
	(&walker{Analysis: a, chart: chart, guard: known(true), stack: &a.calls}).enter(define{template, template.Name}, a.scopes[chart])
}

// Exhausted reports whether the budget has run out.
func (a *Analysis) Exhausted() bool { return a.budget <= 0 }

// Defined yields the names that can be included.
func (a *Analysis) Defined(yield func(string) bool) {
	for name := range a.defines {
		if !yield(name) {
			return
		}
	}
}

// An Input is a key whose value, or whose name, an action can print.
type Input struct {
	Key    *Key
	IsName bool
}

// Inputs returns what can reach the output of the action at the top of a call stack or,
// if an operand such as .port is named, what that operand can be.
func (a *Analysis) Inputs(stack []Site, operand string) []Input {
	var inputs []Input
	seen := map[Input]bool{{}: true, {IsName: true}: true}
	for _, part := range a.at(stack).results[operand].reach((*value).parts) {
		for _, input := range []Input{{part.key, false}, {part.nameOf, true}} {
			if !seen[input] {
				seen[input] = true
				inputs = append(inputs, input)
			}
		}
	}
	return inputs
}

// AtRoot reports whether the dot of an action has the chart's .Values.
func (a *Analysis) AtRoot(stack []Site) bool {
	return slices.ContainsFunc(a.at(stack).dot.alternatives(), func(v *value) bool { return v.fields["Values"] != nil })
}

// A call is an action, as reached through one stack of calls.
type call struct {
	dot     *value
	results map[string]*value // of its operands, and under "" of the action itself
	inner   map[parse.Node]*call
}

func (c *call) push(node parse.Node) *call {
	if c.inner == nil {
		c.inner = map[parse.Node]*call{}
	}
	if c.inner[node] == nil {
		c.inner[node] = &call{}
	}
	return c.inner[node]
}

// at changes nothing, so that a finished analysis can be asked concurrently.
func (a *Analysis) at(stack []Site) *call {
	c := &a.calls
	for _, site := range slices.Backward(stack) {
		if c = c.inner[site.Node]; c == nil {
			return &call{}
		}
	}
	return c
}

// matching returns the defines that a name, of which parts may be unknown, can mean.
func (a *Analysis) matching(name string) []define {
	if found, exact := a.defines[name]; exact {
		return []define{found}
	} else if !strings.Contains(name, Any) || strings.Trim(name, Any) == "" {
		return nil
	}
	pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(name, Any)), Any, ".*") + "$")
	var found []define
	for _, candidate := range slices.Sorted(a.Defined) {
		if pattern.MatchString(candidate) {
			found = append(found, a.defines[candidate])
		}
	}
	return found
}
