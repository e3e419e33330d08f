package trace

import (
	"slices"
	"text/template/parse"

	"helm-validate/internal/base/template/gotemplate"
)

// builtinObjects are Helm's built-in objects. Unlike a variable, they never hold the output of a helper.
var builtinObjects = []string{"Values", "Release", "Chart", "Capabilities", "Template", "Files"}

// namesRead returns the names that an action reads: variables, and "." for the dot. A reference to a
// built-in object, such as $.Values.a, counts as that object's name instead.
func namesRead(node parse.Node) map[string]bool {
	names := map[string]bool{}
	read := func(base string, fields []string) {
		i := slices.IndexFunc(fields, func(field string) bool { return slices.Contains(builtinObjects, field) })
		if i >= 0 {
			base = fields[i]
		}
		names[base] = true
	}
	var visit func(parse.Node)
	visit = func(node parse.Node) {
		switch node := node.(type) {
		case *parse.DotNode:
			read(".", nil)
		case *parse.FieldNode:
			read(".", node.Ident)
		case *parse.VariableNode:
			read(node.Ident[0], node.Ident[1:])
		case *parse.ChainNode:
			visit(node.Node)
		case *parse.PipeNode:
			for _, command := range node.Cmds {
				for _, argument := range command.Args {
					visit(argument)
				}
			}
		}
	}
	if pipe := gotemplate.Pipe(node); pipe != nil {
		visit(pipe)
	}
	return names
}

// mutators are the functions that modify the map given as their first argument.
var mutators = []string{"set", "merge", "mustMerge", "mergeOverwrite", "mustMergeOverwrite"}

// namesWritten returns the variables that an action declares or modifies, and "." if it sets the dot.
func namesWritten(node parse.Node) []string {
	pipe := gotemplate.Pipe(node)
	if pipe == nil {
		return nil
	}
	var names []string
	for _, variable := range pipe.Decl {
		names = append(names, variable.Ident[0])
	}
	if node.Type() == parse.NodeWith || node.Type() == parse.NodeRange {
		names = append(names, ".")
	}
	for _, command := range pipe.Cmds {
		function, named := command.Args[0].(*parse.IdentifierNode)
		if named && len(command.Args) > 1 && slices.Contains(mutators, function.Ident) {
			names = append(names, command.Args[1].String())
		}
	}
	return names
}

// Calls reports whether the step's own pipeline names a function.
func (s *Step) Calls(function string) bool {
	pipe := gotemplate.Pipe(s.Node)
	return pipe != nil && calls(pipe, function)
}

func calls(node parse.Node, function string) bool {
	switch node := node.(type) {
	case *parse.IdentifierNode:
		return node.Ident == function
	case *parse.ChainNode:
		return calls(node.Node, function)
	case *parse.PipeNode:
		return slices.ContainsFunc(node.Cmds, func(command *parse.CommandNode) bool {
			return slices.ContainsFunc(command.Args, func(arg parse.Node) bool { return calls(arg, function) })
		})
	}
	return false
}
