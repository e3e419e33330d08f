package flow

import (
	"maps"
	"slices"
	"strings"
	"text/template/parse"

	"helm-validate/internal/base/gotemplate"
)

// A walker runs one call of a file or a define.
type walker struct {
	*Analysis
	chart   *Chart
	caller  *walker
	define  define
	site    Site
	stack   *call
	guard   *Condition // under which the call is made
	within  *Condition // under which the present node runs, once the call is made
	dot     *value
	locals  []variable
	printed []*value
	prints  []*Condition // when it prints more than white space
}

type variable struct {
	name  string
	value *value
}

// enter returns what the define prints.
func (w *walker) enter(d define, dot *value) *value {
	w.define, w.dot, w.within, w.locals = d, dot, known(true), []variable{{"$", dot}}
	if w.entered != nil {
		w.entered[d.template] = true
	}
	if root := d.root(); root != nil {
		w.list(root)
	}
	output := &value{inputs: w.printed, truth: some(w.prints...)}
	if len(w.printed) == 1 && w.printed[0] != nil {
		output.text, output.tracks = w.printed[0].text, w.printed[0].tracks
	}
	return output
}

func (w *walker) call(name, argument *value) *value {
	var outputs []*value
	for _, text := range name.texts() {
		defines := w.matching(text)
		if len(defines) == 0 && strings.Contains(text, Any) {
			argument.use()
		}
		for _, d := range defines {
			if w.running(d) {
				argument.useApartFromScopes(w.scopes)
				continue
			}
			callee := &walker{Analysis: w.Analysis, chart: w.chart, caller: w, stack: w.stack.push(w.site.Node), guard: all(w.guard, w.within)}
			outputs = append(outputs, callee.enter(d, argument))
		}
	}
	return oneOf(outputs...)
}

func (w *walker) running(d define) bool {
	return w != nil && (w.define == d || w.caller.running(d))
}

// useApartFromScopes is for a recursive call. It may dig into its argument without end,
// but does nothing new with the $ that is passed along.
func (v *value) useApartFromScopes(scopes map[*Chart]*value) {
	stop := map[*value]bool{}
	for _, scope := range scopes {
		stop[scope] = true
	}
	for _, part := range v.reach(func(v *value) []*value {
		if stop[v] {
			return nil
		}
		return v.parts()
	}) {
		if part.key != nil {
			part.key.whole = true
		}
	}
}

func (w *walker) list(list *parse.ListNode) {
	for _, node := range list.Nodes {
		if w.budget--; w.budget < 0 {
			w.Incomplete = true
			return
		}
		w.site = Site{Template: w.define.template, Node: node}
		switch node := node.(type) {
		case *parse.TextNode:
			if text := strings.TrimSpace(string(node.Text)); text != "" {
				w.printed, w.prints = append(w.printed, constant(text)), append(w.prints, w.within)
			}
		case *parse.ActionNode:
			if result := w.pipeline(node.Pipe); len(node.Pipe.Decl) == 0 {
				w.print(result)
			} else {
				w.remember("", result)
			}
		case *parse.TemplateNode:
			w.print(w.call(constant(node.Name), w.pipeline(node.Pipe)))
		case *parse.IfNode, *parse.WithNode, *parse.RangeNode:
			w.branch(gotemplate.Branch(node))
		}
	}
}

func (w *walker) print(result *value) {
	result.use()
	w.remember("", result)
	w.printed, w.prints = append(w.printed, result), append(w.prints, all(w.within, result.condition()))
	for _, v := range result.reach((*value).sources) {
		if v.key != nil && w.Remember && len(v.key.printedAt) < mostTexts {
			var stack []Site
			for frame := w; frame != nil; frame = frame.caller {
				stack = append(stack, frame.site)
			}
			v.key.printedAt = append(v.key.printedAt, stack)
		}
	}
}

func (w *walker) remember(operand string, result *value) {
	if !w.Remember {
		return
	}
	c := w.stack.push(w.site.Node)
	if c.results == nil {
		c.dot, c.results = w.dot, map[string]*value{}
	}
	c.results[operand] = oneOf(c.results[operand], result)
}

func (w *walker) branch(branch *parse.BranchNode) {
	site, dot, within, locals := w.site, w.dot, w.within, len(w.locals)
	subject := w.pipeline(branch.Pipe)
	arm := func(list *parse.ListNode, when *Condition) {
		if list == nil || len(list.Nodes) == 0 {
			return
		}
		w.within = all(within, when)
		if ways := w.Branches[list.Nodes[0]]; len(ways) < mostTexts {
			w.Branches[list.Nodes[0]] = append(ways, Reach{site, w.chart, all(w.guard, w.within)})
		}
		declared := len(w.locals)
		w.list(list)
		w.dot, w.locals = dot, w.locals[:declared]
	}
	for _, v := range subject.alternatives() {
		if v.key != nil && branch.NodeType != parse.NodeRange && !slices.Contains(v.key.guards, branch) {
			v.key.roles, v.key.guards = v.key.roles|Tested, append(v.key.guards, branch)
		}
	}
	switch branch.NodeType {
	case parse.NodeWith:
		w.dot = subject
	case parse.NodeRange:
		w.dot = w.iterate(subject, branch.Pipe.Decl)
	}
	arm(branch.List, subject.condition())
	w.dot = dot
	arm(branch.ElseList, not(subject.condition()))
	w.within, w.locals = within, w.locals[:locals]
}

// iterate binds the variables of a range, and returns its dot.
func (w *walker) iterate(collection *value, variables []*parse.VariableNode) *value {
	var names []*value
	for _, v := range collection.alternatives() {
		if v.key != nil {
			v.key.ranged, v.key.named = true, v.key.named || len(variables) == 2 && !isCounter(variables[0].Ident[0])
			names = append(names, &value{nameOf: v.key.child(Any)})
		} else if v.inputs != nil || v.items != nil {
			names = append(names, &value{inputs: v.inputs})
		}
		for _, name := range slices.Sorted(maps.Keys(v.fields)) {
			names = append(names, constant(name))
		}
	}
	bound := []*value{oneOf(names...), collection.field(Any)}
	for i, declared := range variables {
		w.locals = append(w.locals, variable{declared.Ident[0], bound[i+len(bound)-len(variables)]})
	}
	return bound[1]
}

// isCounter goes by convention: nothing else tells the index of a list from the key of a map.
func isCounter(variable string) bool {
	return slices.Contains([]string{"$_", "$i", "$j", "$n", "$idx", "$index"}, variable)
}
