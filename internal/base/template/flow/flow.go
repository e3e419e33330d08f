// Package flow is a static analysis of how a chart's templates use its values. Without rendering, it
// follows every branch and every helper call. It learns which keys can be read, which keys each action
// can print, and under what condition each branch is taken.
package flow

import (
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/template/gotemplate"
)

// A Site is a piece of text or an action in a template.
type Site = gotemplate.Site

// A Chart is the top-level chart or a subchart. A subchart with an alias is named by that alias.
type Chart struct {
	Name      string
	Path      string         // as in shop/charts/db
	Prefix    fieldpath.Path // the path of its values within the top-level chart's values
	Templates []*gotemplate.Template
	Subcharts []*Chart
}

// An Analysis collects the results for all the templates that are passed to Run.
type Analysis struct {
	// Values is the root of the tree of keys that the templates mention.
	Values *Key
	// Branches maps the first node of each branch to the ways in which the branch can be reached.
	Branches map[parse.Node][]Route
	// Incomplete is set if the analysis stopped at its limit on visited nodes, or if a template does not parse.
	Incomplete bool
	// APIs are the arguments of .Capabilities.APIVersions.Has. The wildcard [Any] stands for the parts of an
	// argument that are not known.
	APIs []string
	// Remember turns on the extra bookkeeping that Inputs, AtRoot and Key.PrintedAt need.
	Remember bool

	top     *Chart
	defines map[string]define
	scopes  map[*Chart]*value // the initial dot of each chart's templates
	calls   call              // the root of the tree of call stacks
	budget  int               // how many more nodes may be visited
	inNotes bool              // the template that is being run is a NOTES.txt
	// entered, if not nil, collects each template file that is run or whose helpers are called.
	entered map[*gotemplate.Template]bool
}

// A Route is one way to reach a branch. A branch in a helper has one for each call of the helper.
type Route struct {
	Site Site // the if, with or range
	When *Condition
}

// A define is something that include can name: a helper, or a whole template file.
type define struct {
	template *gotemplate.Template
	name     string
}

// root returns the body of the define, or nil if its file does not parse.
func (d define) root() *parse.ListNode {
	if trees, _ := d.template.Trees(); trees[d.name] != nil {
		return trees[d.name].Root
	}
	return nil
}

// nodeBudget limits the nodes visited, because nested helper calls can multiply exponentially.
const nodeBudget = 2_000_000

func newAnalysis(top *Chart, defines map[string]define) *Analysis {
	return &Analysis{
		Values: &Key{}, Branches: map[parse.Node][]Route{}, budget: nodeBudget,
		top: top, defines: defines, scopes: map[*Chart]*value{},
	}
}

// New prepares the analysis of a chart with all its subcharts.
func New(top *Chart) *Analysis {
	a := newAnalysis(top, map[string]define{})
	templates := a.addScope(top)
	gotemplate.InHelmOrder(templates)
	// A file that defines no helper is parsed later, and only if it is run or included.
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

// Fork returns an empty analysis of the same chart. It is cheaper than New, because it shares the index of helpers.
func (a *Analysis) Fork() *Analysis {
	fork := newAnalysis(a.top, a.defines)
	fork.Incomplete = a.Incomplete
	fork.addScope(a.top)
	return fork
}

// addScope builds the initial dot for the chart and each of its subcharts, and returns all their templates.
func (a *Analysis) addScope(chart *Chart) []*gotemplate.Template {
	values := a.Values
	for _, step := range chart.Prefix {
		values = values.child(step.Key)
	}
	templates := slices.Clone(chart.Templates)
	subcharts := map[string]*value{}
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

// Run analyses one template of a chart. The template may also be a string that the chart passes to tpl.
func (a *Analysis) Run(chart *Chart, template *gotemplate.Template) {
	if _, err := template.Trees(); err != nil && slices.Contains(chart.Templates, template) {
		a.Incomplete = true
	}
	w := &walker{Analysis: a, callCondition: known(true), stack: &a.calls}
	a.inNotes = strings.HasSuffix(template.Name, "/NOTES.txt")
	w.enter(define{template, template.Name}, a.scopes[chart])
}

// Exhausted reports whether the analysis has reached its limit on visited nodes.
func (a *Analysis) Exhausted() bool { return a.budget <= 0 }

// Defined yields the names of all helpers and files that include can call.
func (a *Analysis) Defined() iter.Seq[string] { return maps.Keys(a.defines) }

// An Input is a key whose value, or whose name, an action can print.
type Input struct {
	Key    *Key
	IsName bool
}

// Inputs returns the keys that can contribute to the output of an action. stack is the action followed
// by its callers. If operand is not empty, as in ".port", only that operand of the action is considered.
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

// AtRoot reports whether the dot can be the chart's root context, which has .Values, at the first action of stack.
func (a *Analysis) AtRoot(stack []Site) bool {
	dots := a.at(stack).dot.alternatives()
	return slices.ContainsFunc(dots, func(v *value) bool { return v.fields["Values"] != nil })
}

// LacksField reports whether, at the first action of stack, the dot is a dict that has no entry with the name.
func (a *Analysis) LacksField(stack []Site, name string) bool {
	dot := a.at(stack).dot
	return dot != nil && dot.fields != nil && dot.either == nil && dot.items == nil && dot.fields[name] == nil
}

// A call records what an action evaluated to, when it was reached through one particular stack of helper calls.
type call struct {
	dot     *value
	results map[string]*value // by the text of each operand; "" is the whole action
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

// at returns the record for a call stack. It only reads, so a finished analysis can be queried concurrently.
func (a *Analysis) at(stack []Site) *call {
	c := &a.calls
	for _, site := range slices.Backward(stack) {
		if c = c.inner[site.Node]; c == nil {
			return &call{}
		}
	}
	return c
}

// matching returns the defines that name can refer to. name may contain the wildcard [Any].
func (a *Analysis) matching(name string) []define {
	if found, exact := a.defines[name]; exact {
		return []define{found}
	} else if !strings.Contains(name, Any) || strings.Trim(name, Any) == "" {
		return nil
	}
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(name, Any))
	pattern := regexp.MustCompile("^" + strings.ReplaceAll(quoted, Any, ".*") + "$")
	var found []define
	for _, candidate := range slices.Sorted(a.Defined()) {
		if pattern.MatchString(candidate) {
			found = append(found, a.defines[candidate])
		}
	}
	return found
}
