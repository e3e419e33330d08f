package trace

import (
	"slices"
	"text/template/parse"

	"helm-validate/internal/base/gotemplate"
)

// builtinObjects hold nothing that a template has printed.
var builtinObjects = []string{"Values", "Release", "Chart", "Capabilities", "Template", "Files"}

// namesRead returns the variables that an action reads, "." for the dot, and the
// built-in objects that it reads instead of either.
func namesRead(node parse.Node) map[string]bool {
	names := map[string]bool{}
	read := func(base string, fields []string) {
		if i := slices.IndexFunc(fields, func(field string) bool { return slices.Contains(builtinObjects, field) }); i >= 0 {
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

// mutators change the map that is their first argument.
var mutators = []string{"set", "merge", "mustMerge", "mergeOverwrite", "mustMergeOverwrite"}

// namesWritten returns the variables that an action declares or changes, and "." if it
// moves the dot.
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
		if function, named := command.Args[0].(*parse.IdentifierNode); named && len(command.Args) > 1 && slices.Contains(mutators, function.Ident) {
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
			return slices.ContainsFunc(command.Args, func(argument parse.Node) bool { return calls(argument, function) })
		})
	}
	return false
}
