package flow

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"helm-validate/internal/base/template/gotemplate"
)

// A walker analyses one call of a template file or a helper.
type walker struct {
	*Analysis
	caller          *walker
	define          define
	site            Site // the current node
	stack           *call
	callCondition   *Condition // the condition under which this call is made
	nodeCondition   *Condition // the condition under which the current node runs, within this call
	dot             *value
	locals          []variable
	mentioned       []*Key // the keys named since the last if, with or range began
	printed         []*value
	printConditions []*Condition // the condition under which each entry of printed is not blank
}

type variable struct {
	name  string
	value *value
}

// enter analyses the body of d, and returns what it prints.
func (w *walker) enter(d define, dot *value) *value {
	w.define, w.dot = d, dot
	w.nodeCondition = known(true)
	w.locals = []variable{{"$", dot}}
	if w.entered != nil {
		w.entered[d.template] = true
	}
	if root := d.root(); root != nil {
		w.list(root)
	}
	output := &value{inputs: w.printed, truth: some(w.printConditions...), isOutput: true}
	if len(w.printed) == 1 && w.printed[0] != nil {
		output.text, output.tracks = w.printed[0].text, w.printed[0].tracks
	}
	return output
}

// call analyses an include or template call, and returns what it prints.
func (w *walker) call(name, argument *value) *value {
	var outputs []*value
	for _, text := range name.texts() {
		defines := w.matching(text)
		if len(defines) == 0 && strings.Contains(text, Any) {
			argument.markPrinted()
		}
		for _, d := range defines {
			if w.running(d) {
				argument.markPrintedExceptScopes(w.scopes)
				continue
			}
			callee := &walker{
				Analysis: w.Analysis, caller: w,
				stack: w.stack.push(w.site.Node), callCondition: all(w.callCondition, w.nodeCondition),
			}
			outputs = append(outputs, callee.enter(d, argument))
		}
	}
	return oneOf(outputs...)
}

// running reports whether d is already on the call stack.
func (w *walker) running(d define) bool {
	return w != nil && (w.define == d || w.caller.running(d))
}

// markPrintedExceptScopes handles the argument of a recursive call, which is not analysed. The call may
// read the argument to any depth. A root context ($) in it is skipped, because the outer call reads the
// same keys from that context.
func (v *value) markPrintedExceptScopes(scopes map[*Chart]*value) {
	roots := slices.Collect(maps.Values(scopes))
	for _, part := range v.reach(func(v *value) []*value {
		if slices.Contains(roots, v) {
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
		w.budget--
		if w.budget < 0 {
			w.Incomplete = true
			return
		}
		w.site = Site{Template: w.define.template, Node: node}
		switch node := node.(type) {
		case *parse.TextNode:
			if text := strings.TrimSpace(string(node.Text)); text != "" {
				w.printed = append(w.printed, constant(text))
				w.printConditions = append(w.printConditions, w.nodeCondition)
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
	result.markPrinted()
	w.remember("", result)
	w.printed = append(w.printed, result)
	w.printConditions = append(w.printConditions, all(w.nodeCondition, result.condition()))
	result.eachKey(all(w.callCondition, w.nodeCondition), map[*value]bool{}, func(key *Key, when *Condition) {
		key.printedWhen = append(key.printedWhen, when)
		if w.inNotes {
			key.roles |= InNotes
		}
	})
	if !w.Remember {
		return
	}
	for _, v := range result.reach((*value).sources) {
		if v.key != nil && len(v.key.printedAt) < maxAlternatives {
			var stack []Site
			for frame := w; frame != nil; frame = frame.caller {
				stack = append(stack, frame.site)
			}
			v.key.printedAt = append(v.key.printedAt, stack)
		}
	}
}

// remember records the result of an operand of the current action, or of the whole action if operand is "".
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
	site, dot, nodeCondition := w.site, w.dot, w.nodeCondition
	outerLocals := len(w.locals)
	w.mentioned = w.mentioned[:0]
	subject := w.pipeline(branch.Pipe)
	taken := all(w.callCondition, nodeCondition, subject.condition())
	for _, key := range w.mentioned {
		key.testedWhen = append(key.testedWhen, taken)
	}
	arm := func(list *parse.ListNode, when *Condition) {
		if list == nil || len(list.Nodes) == 0 {
			return
		}
		w.nodeCondition = all(nodeCondition, when)
		if routes := w.Branches[list.Nodes[0]]; len(routes) < maxAlternatives {
			w.Branches[list.Nodes[0]] = append(routes, Route{site, all(w.callCondition, w.nodeCondition)})
		}
		declared := len(w.locals)
		w.list(list)
		w.dot = dot
		w.locals = w.locals[:declared]
	}
	for _, v := range subject.alternatives() {
		if v.key != nil && branch.NodeType != parse.NodeRange && !slices.Contains(v.key.guards, branch) {
			v.key.roles |= Tested
			v.key.guards = append(v.key.guards, branch)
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
	w.nodeCondition = nodeCondition
	w.locals = w.locals[:outerLocals]
}

// iterate binds the variables of a range, and returns its dot.
func (w *walker) iterate(collection *value, variables []*parse.VariableNode) *value {
	var names []*value
	for _, v := range collection.alternatives() {
		if v.key != nil {
			v.key.ranged = true
			v.key.named = v.key.named || len(variables) == 2 && !isCounter(variables[0].Ident[0])
			if len(variables) == 2 && nameVariable.MatchString(variables[0].Ident[0]) {
				v.key.roles |= RangedByName
			}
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

var nameVariable = regexp.MustCompile(`(?i)^\$(k|\w*(key|name|var|env|label|annotation|header|option|field))$`)

// isCounter reports whether a range variable is named like a list index. In a template, only the name
// tells a list index from a map key.
func isCounter(variable string) bool {
	return slices.Contains([]string{"$_", "$i", "$j", "$n", "$idx", "$index"}, variable)
}

// pipeline returns what a pipeline may evaluate to, and binds the variables that it declares or assigns.
func (w *walker) pipeline(pipe *parse.PipeNode) *value {
	if pipe == nil {
		return nil
	}
	var piped []*value
	for _, command := range pipe.Cmds {
		piped = []*value{w.mention(w.command(command, piped))}
	}
	result := piped[0]
	for _, declared := range pipe.Decl {
		if local := w.variable(declared.Ident[0]); pipe.IsAssign && local != nil {
			truth := some(all(w.nodeCondition, result.condition()), all(not(w.nodeCondition), local.value.condition()))
			tracks := cmp.Or(local.value.tracked(), result.tracked())
			either := []*value{local.value, result.chosenIf(w.nodeCondition)}
			local.value = &value{either: either, truth: truth, tracks: tracks}
		} else {
			w.locals = append(w.locals, variable{declared.Ident[0], result})
		}
	}
	return result
}

// mention records that the current action names v's key. It returns v.
func (w *walker) mention(v *value) *value {
	if v == nil || v.key == nil {
		return v
	}
	w.mentioned = append(w.mentioned, v.key)
	if v.key.mentionedAt.Node == nil {
		v.key.mentionedAt = w.site
	}
	return v
}

func (w *walker) variable(name string) *variable {
	for i := len(w.locals) - 1; i >= 0; i-- {
		if w.locals[i].name == name {
			return &w.locals[i]
		}
	}
	return nil
}

func (w *walker) command(command *parse.CommandNode, piped []*value) *value {
	var arguments []*value
	for _, argument := range command.Args[1:] {
		arguments = append(arguments, w.mention(w.operand(argument)))
	}
	arguments = append(arguments, piped...)
	if function, named := command.Args[0].(*parse.IdentifierNode); named {
		return w.apply(function.Ident, arguments)
	} else if len(arguments) > 0 {
		return w.method(command.Args[0].String(), w.operand(command.Args[0]), arguments)
	}
	return w.operand(command.Args[0])
}

func (w *walker) operand(node parse.Node) *value {
	var result *value
	var fields []string
	switch node := node.(type) {
	case *parse.DotNode:
		return w.dot
	case *parse.PipeNode:
		return w.pipeline(node)
	case *parse.IdentifierNode:
		return w.apply(node.Ident, nil)
	case *parse.StringNode:
		return constant(node.Text)
	case *parse.BoolNode:
		return &value{truth: known(node.True), literal: node.True}
	case *parse.NilNode: // only comparisons accept nil, and for them it behaves like false
		return &value{truth: known(false), literal: false}
	case *parse.NumberNode:
		return &value{truth: known(node.Float64 != 0), literal: node.Float64}
	case *parse.FieldNode:
		result, fields = w.dot, node.Ident
	case *parse.VariableNode:
		if local := w.variable(node.Ident[0]); local != nil {
			result, fields = local.value, node.Ident[1:]
		}
	case *parse.ChainNode:
		result, fields = w.operand(node.Node), node.Field
	}
	for _, name := range fields {
		if name != "AsMap" { // .Values.AsMap is the same as .Values
			result = result.field(name)
		}
	}
	if w.Remember && len(fields) > 0 {
		w.remember(node.String(), result)
	}
	return result
}
