// Package probe shows what a render passes to the functions that can lose a value, and what
// it takes for true or false. The output of a render says neither.
//
// A probe is a call that is put around an argument, and returns it. As the tracer does, it
// gets its receiver from lookup, the one function that the caller of Helm's engine may supply.
package probe

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template/parse"

	"helm-validate/internal/base/gotemplate"
)

// Condition stands for the function of a value that if or with tests, alone or through and, or and not.
const Condition = "if"

// probeAPI is not a valid apiVersion, so no chart looks it up.
const probeAPI = "helm-validate probe"

var watched = []string{"default", "coalesce", "merge", "mustMerge", "fromYaml", "fromYamlArray"}

// A Point is one call of a function, or one operand of a condition.
type Point struct {
	Site     gotemplate.Site
	Function string
	// Arguments are as the template spells them. What is piped in is the last.
	Arguments []string
}

// An Observer sees the arguments before the function does, and returns the last or a stand-in for it.
type Observer func(at *Point, arguments []any) any

// A Set holds the probes of a chart. The zero value is ready, and is not safe for concurrent use.
type Set struct {
	points []*Point
	texts  map[*gotemplate.Template]string
}

// Text returns a template with its probes. One that does not parse gets none.
func (s *Set) Text(template *gotemplate.Template) string {
	if s.texts == nil {
		s.texts = map[*gotemplate.Template]string{}
	}
	if _, done := s.texts[template]; !done {
		var sites []gotemplate.Site
		trees, _ := template.Trees()
		for _, name := range slices.Sorted(maps.Keys(trees)) {
			sites = appendSites(sites, template, trees[name].Root)
		}
		slices.SortFunc(sites, func(a, b gotemplate.Site) int { return cmp.Compare(a.Node.Position(), b.Node.Position()) })
		s.texts[template] = s.rewrite(template.Text, sites)
	}
	return s.texts[template]
}

func appendSites(sites []gotemplate.Site, template *gotemplate.Template, list *parse.ListNode) []gotemplate.Site {
	if list == nil {
		return sites
	}
	for _, node := range list.Nodes {
		if gotemplate.Pipe(node) != nil {
			sites = append(sites, gotemplate.Site{Template: template, Node: node})
		}
		if branch := gotemplate.Branch(node); branch != nil {
			sites = appendSites(appendSites(sites, template, branch.List), template, branch.ElseList)
		}
	}
	return sites
}

// rewrite replaces only pipelines, so that keywords and trim marks stay as they are.
func (s *Set) rewrite(text string, sites []gotemplate.Site) string {
	var out strings.Builder
	copied := 0
	for _, site := range sites {
		pipe, before := gotemplate.Pipe(site.Node), len(s.points)
		probed := writer{s, site}.pipeline(pipe, site.Node.Type() == parse.NodeIf || site.Node.Type() == parse.NodeWith)
		if len(s.points) == before {
			continue
		}
		// A template call is placed at its name, which may hold braces, so measure from the pipeline.
		start := int(pipe.Position())
		end := start + len(gotemplate.Action.FindString("{{"+text[start:min(len(text), start+longestAction)])) - len("{{}}")
		if end < start {
			continue
		} else if strings.HasSuffix(text[start:end], "-") {
			end--
		}
		out.WriteString(text[copied:start] + probed + " ")
		copied = end
	}
	return out.String() + text[copied:]
}

// longestAction bounds the text that is copied to find the end of one.
const longestAction = 2048

// A writer spells the pipelines of one action.
type writer struct {
	*Set
	site gotemplate.Site
}

func (w writer) pipeline(pipe *parse.PipeNode, tested bool) string {
	var names []string
	for _, variable := range pipe.Decl {
		names = append(names, variable.String())
	}
	declaration := ""
	if names != nil {
		declaration = strings.Join(names, ", ") + map[bool]string{false: " := ", true: " = "}[pipe.IsAssign]
	}
	first := pipe.Cmds[0]
	passesOn := len(pipe.Cmds) == 1 && slices.Contains([]string{"and", "or", "not"}, functionOf(first))
	if inner, isGroup := first.Args[0].(*parse.PipeNode); isGroup && len(pipe.Cmds) == 1 && len(first.Args) == 1 {
		return declaration + "(" + w.pipeline(inner, tested) + ")"
	}
	var probed, written string
	for _, command := range pipe.Cmds {
		var words, arguments []string
		for i, argument := range command.Args {
			words, arguments = append(words, w.operand(argument, tested && passesOn && i > 0)), append(arguments, argument.String())
		}
		if function := functionOf(command); slices.Contains(watched, function) {
			if probed != "" {
				words, arguments = append(words, "("+probed+")"), append(arguments, written)
			}
			probed = function + " " + w.probe(function, words[1:], arguments[1:])
		} else {
			probed = piped(probed, strings.Join(words, " "))
		}
		written = piped(written, command.String())
	}
	if tested && !passesOn {
		probed = w.probe(Condition, []string{"(" + probed + ")"}, []string{written})
	}
	return declaration + probed
}

func (w writer) operand(node parse.Node, tested bool) string {
	switch node := node.(type) {
	case *parse.PipeNode:
		return "(" + w.pipeline(node, tested) + ")"
	case *parse.ChainNode:
		return w.operand(node.Node, false) + "." + strings.Join(node.Field, ".")
	}
	if tested {
		return w.probe(Condition, []string{node.String()}, []string{node.String()})
	}
	return node.String()
}

// probe puts a call around each of the words.
func (w writer) probe(function string, words, written []string) string {
	var calls []string
	for i, word := range words {
		calls = append(calls, fmt.Sprintf(`((lookup %q "" "" "-").session.See %d %d %s)`, probeAPI, len(w.points), i, word))
	}
	w.points = append(w.points, &Point{w.site, function, written})
	return strings.Join(calls, " ")
}

func functionOf(command *parse.CommandNode) string {
	if function, named := command.Args[0].(*parse.IdentifierNode); named {
		return function.Ident
	}
	return ""
}

func piped(from, command string) string {
	if from == "" {
		return command
	}
	return from + " | " + command
}
