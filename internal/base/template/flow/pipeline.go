package flow

import (
	"cmp"
	"text/template/parse"
)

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
			local.value = &value{either: []*value{local.value, result}, truth: truth, tracks: tracks}
		} else {
			w.locals = append(w.locals, variable{declared.Ident[0], result})
		}
	}
	return result
}

// mention records the current action if it is the first to name v's key. It returns v.
func (w *walker) mention(v *value) *value {
	if v != nil && v.key != nil && v.key.mentionedAt.Node == nil {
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
