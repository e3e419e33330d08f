package gotemplate

import (
	"reflect"
	"slices"
	"sync"
	"text/template/parse"

	"github.com/Masterminds/sprig/v3"
)

// A Call is a function with what goes into it.
type Call struct {
	// Function is empty if the action has none that could have failed.
	Function string
	// Arguments are as written, without what is piped in.
	Arguments []string
	// Operands are the fields and variables in the arguments, and in what is piped in.
	Operands []string
}

// FailingCall finds the call in an action that the engine blames an expression for.
//
// For an argument of the wrong type the engine names no function, and blames whatever it
// evaluated last. The call is then the nearest one around it that is choosy about types.
func FailingCall(action parse.Node, expression, function string) Call {
	pipe := Pipe(action)
	if pipe == nil {
		return Call{}
	}
	fits := func(name string) bool { return name == function || function == "" && checksTypes(name) }
	if call, _ := findCall(pipe, expression, fits); call.Function != "" {
		return call
	}
	return Call{Operands: operands(pipe)}
}

// findCall also reports whether the expression is anywhere in the pipeline.
func findCall(pipe *parse.PipeNode, expression string, fits func(function string) bool) (call Call, contains bool) {
	for i, command := range pipe.Cmds {
		here := command.String() == expression
		for _, argument := range command.Args {
			if inner := pipeIn(argument); inner != nil {
				call, found := findCall(inner, expression, fits)
				if call.Function != "" {
					return call, true
				}
				here = here || found
			}
			here = here || argument.String() == expression
		}
		if name, isFunction := command.Args[0].(*parse.IdentifierNode); here && isFunction && fits(name.Ident) {
			call = Call{Function: name.Ident, Operands: operands(&parse.PipeNode{Cmds: pipe.Cmds[:i+1]})}
			for _, argument := range command.Args[1:] {
				call.Arguments = append(call.Arguments, argument.String())
			}
			return call, true
		}
		contains = contains || here
	}
	return Call{}, contains
}

func pipeIn(node parse.Node) *parse.PipeNode {
	if chain, isChain := node.(*parse.ChainNode); isChain {
		node = chain.Node
	}
	pipe, _ := node.(*parse.PipeNode)
	return pipe
}

func operands(pipe *parse.PipeNode) (found []string) {
	for _, command := range pipe.Cmds {
		for _, argument := range command.Args {
			switch argument := argument.(type) {
			case *parse.PipeNode:
				found = append(found, operands(argument)...)
			case *parse.FieldNode, *parse.VariableNode, *parse.ChainNode, *parse.DotNode:
				found = append(found, argument.String())
			}
		}
	}
	return found
}

var (
	sprigFunctions = sync.OnceValue(sprig.TxtFuncMap)
	// takingText are the functions of Go and Helm that have a string among their parameters.
	takingText = []string{"printf", "include", "tpl", "required", "lookup", "fromYaml", "fromYamlArray", "fromJsonArray", "fromToml"}
)

func checksTypes(function string) bool {
	implementation, inSprig := sprigFunctions()[function]
	if !inSprig {
		return slices.Contains(takingText, function)
	}
	for parameter := range reflect.TypeOf(implementation).Ins() {
		if parameter != reflect.TypeFor[any]() && parameter != reflect.TypeFor[[]any]() {
			return true
		}
	}
	return false
}

// Functions returns the names that both Helms give to templates.
func Functions() []string {
	names := slices.Concat(takingText, []string{"print", "println", "index", "len", "toYaml", "toYamlPretty", "toToml"})
	for name := range sprigFunctions() {
		if name != "env" && name != "expandenv" { // which Helm takes out
			names = append(names, name)
		}
	}
	return names
}
