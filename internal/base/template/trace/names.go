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
	for _, word := range wordsOf(node) {
		switch word := word.(type) {
		case *parse.DotNode:
			read(".", nil)
		case *parse.FieldNode:
			read(".", word.Ident)
		case *parse.VariableNode:
			read(word.Ident[0], word.Ident[1:])
		}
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
	return slices.ContainsFunc(wordsOf(s.Node), func(word parse.Node) bool {
		name, isFunction := word.(*parse.IdentifierNode)
		return isFunction && name.Ident == function
	})
}

// wordsOf returns the function names and operands of an action, including those in parentheses.
func wordsOf(node parse.Node) (words []parse.Node) {
	switch node := node.(type) {
	case *parse.ChainNode:
		return wordsOf(node.Node)
	case *parse.PipeNode:
		for _, command := range node.Cmds {
			for _, argument := range command.Args {
				words = append(words, wordsOf(argument)...)
			}
		}
		return words
	}
	if pipe := gotemplate.Pipe(node); pipe != nil {
		return wordsOf(pipe)
	}
	return []parse.Node{node}
}
