package gotemplate

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template/parse"

	"github.com/Masterminds/sprig/v3"
)

// A Call is a function call in a template, with its inputs.
type Call struct {
	// Function is empty if no function in the action could have caused the error.
	Function string
	// Arguments is the source text of each argument, not counting a value that is piped in.
	Arguments []string
	// Operands are the fields and variables in the arguments, and in what is piped in.
	Operands []string
}

// FailingCall finds the call within an action that caused an error. expression and function are the expression and the
// function name in the error message.
//
// For an argument of the wrong type, the error names no function, only the expression that was evaluated
// last. The result is then the innermost call around that expression whose function has typed parameters.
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

// findCall returns the innermost call that contains expression, among the calls whose function name fits accepts. It
// also reports whether the pipeline contains the expression at all.
func findCall(pipe *parse.PipeNode, expression string, fits func(string) bool) (call Call, contains bool) {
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
	// stringFunctions lists the functions of Go and Helm, other than sprig's, that have a string parameter.
	stringFunctions = []string{
		"printf", "include", "tpl", "required", "lookup", "fromYaml", "fromYamlArray", "fromJsonArray", "fromToml",
	}
)

// checksTypes reports whether a function has a parameter whose type is narrower than any.
func checksTypes(function string) bool {
	implementation, inSprig := sprigFunctions()[function]
	if !inSprig {
		return slices.Contains(stringFunctions, function)
	}
	for parameter := range reflect.TypeOf(implementation).Ins() {
		if parameter != reflect.TypeFor[any]() && parameter != reflect.TypeFor[[]any]() {
			return true
		}
	}
	return false
}

// Functions returns names of template functions that exist in both Helm 3 and Helm 4.
func Functions() []string {
	others := []string{"print", "println", "index", "len", "toYaml", "toYamlPretty", "toToml"}
	names := slices.Concat(stringFunctions, others)
	for name := range sprigFunctions() {
		if name != "env" && name != "expandenv" { // Helm removes these two
			names = append(names, name)
		}
	}
	return names
}

// FirstNode parses one action, which may open a block. It returns nil if the action does not parse on its own.
func FirstNode(action string) parse.Node {
	for _, text := range []string{action, action + "{{end}}"} {
		if trees, _ := New("", text).Trees(); trees[""] != nil && len(trees[""].Root.Nodes) > 0 {
			return trees[""].Root.Nodes[0]
		}
	}
	return nil
}

// Calls lists the calls of tpl, include and template in a text.
type Calls struct {
	Tpl bool
	// Helpers names the helpers that are called. A name that is computed appears as "".
	Helpers []string
}

var call = regexp.MustCompile(`[{(|\s](tpl|include|template)[\s()}]\s*(?:["\x60]([^"\x60]*))?`)

// CallsIn finds the calls in a text. The text need not parse, so it can be a fragment of a template.
func CallsIn(text string) (calls Calls) {
	has := func(word string) bool { return strings.Contains(text, word) }
	if !has("{{") || !slices.ContainsFunc([]string{"tpl", "include", "template"}, has) {
		return calls
	}
	for _, opened := range strings.Split(text, "{{")[1:] {
		action, _, _ := strings.Cut(opened, "}}")
		for _, found := range call.FindAllStringSubmatch("{"+action+"}", -1) {
			if found[1] == "tpl" {
				calls.Tpl = true
			} else {
				calls.Helpers = append(calls.Helpers, found[2])
			}
		}
	}
	return calls
}

// ReachesTpl returns a function that reports whether a text may call tpl, directly or through helpers
// that the templates define. It parses only the files that define the helpers that it follows.
func ReachesTpl(templates []*Template) func(text string) bool {
	known := map[string]Calls{"": {Tpl: true}} // a helper with a computed name may call anything
	callsOf := func(helper string) Calls {
		calls, found := known[helper]
		if found {
			return calls
		}
		var bodies strings.Builder
		for _, t := range templates {
			if t.Name == helper || strings.Contains(t.Text, `define "`+helper+`"`) {
				if trees, _ := t.Trees(); trees[helper] != nil {
					bodies.WriteString(trees[helper].Root.String())
				}
			}
		}
		known[helper] = CallsIn(bodies.String())
		return known[helper]
	}
	return func(text string) bool {
		calls := CallsIn(text)
		for i := 0; i < len(calls.Helpers) && !calls.Tpl; i++ {
			inner := callsOf(calls.Helpers[i])
			calls.Tpl = inner.Tpl
			for _, helper := range inner.Helpers {
				if !slices.Contains(calls.Helpers, helper) {
					calls.Helpers = append(calls.Helpers, helper)
				}
			}
		}
		return calls.Tpl
	}
}
