// Package probe instruments templates to observe two things that rendered output does not show: the arguments of
// functions that can silently discard a value, such as default and merge, and the values that if and with test.
//
// A probe is a call that wraps an argument, reports it and returns it. The probe reaches our code through lookup,
// the only template function whose results the caller of Helm's engine can supply. Package trace does the same.
package probe

import (
	"fmt"
	"slices"
	"strings"
	"text/template/parse"

	"helm-validate/internal/base/template/gotemplate"
)

const (
	// Condition is the value of [Point.Function] for a value that is tested: by the function "not", or by an "if" or
	// "with", either directly or as an operand of "and" or "or".
	Condition = "if"
	// GetFile is the value of [Point.Function] for a call of .Files.Get, .Files.GetBytes or .Files.Lines.
	GetFile = "Files.Get"
)

// FileMethods lists the methods that read one file of the chart.
var FileMethods = []string{GetFile, "Files.GetBytes", "Files.Lines"}

// probeAPI is not a valid apiVersion, so no chart looks it up.
const probeAPI = "helm-validate probe"

// watched lists the functions whose arguments get probes.
var watched = []string{"default", "coalesce", "merge", "mustMerge", "fromYaml", "fromYamlArray", GetFile}

// A Point is a place that has probes: one function call, or one operand of a condition.
type Point struct {
	Site     gotemplate.Site
	Function string
	// Arguments is the source text of each argument. A value that is piped in comes last.
	Arguments []string
}

// An Observer receives a point's arguments before the template's function runs. It returns the value to pass as the
// last argument: the original one, or a replacement.
type Observer func(at *Point, arguments []any) any

// A Set holds the probes of a chart. The zero value is ready to use. A Set is not safe for concurrent use.
type Set struct {
	points []*Point
	texts  map[*gotemplate.Template]string
}

// Text returns the template's text with probes inserted. A template that does not parse is returned unchanged.
func (s *Set) Text(template *gotemplate.Template) string {
	if s.texts == nil {
		s.texts = map[*gotemplate.Template]string{}
	}
	if _, done := s.texts[template]; !done {
		s.texts[template] = s.rewrite(template.Text, template.Sites())
	}
	return s.texts[template]
}

// Points returns the places in a template that get probes.
func (s *Set) Points(template *gotemplate.Template) []*Point {
	s.Text(template)
	return slices.DeleteFunc(slices.Clone(s.points), func(p *Point) bool { return p.Site.Template != template })
}

// rewrite inserts probes at the sites. It replaces only pipelines, so keywords and trim markers stay as they are.
func (s *Set) rewrite(text string, sites []gotemplate.Site) string {
	var out strings.Builder
	copied := 0
	for _, site := range sites {
		pipe := gotemplate.Pipe(site.Node)
		if pipe == nil {
			continue
		}
		before := len(s.points)
		tested := site.Node.Type() == parse.NodeIf || site.Node.Type() == parse.NodeWith
		probed := writer{s, site}.pipeline(pipe, tested)
		if len(s.points) == before {
			continue
		}
		// Start at the pipeline, not at the node: a template call's position is that of its name, which may contain }}.
		start := int(pipe.Position())
		rest := text[start:min(len(text), start+maxActionLength)]
		end := start + len(gotemplate.Action.FindString("{{"+rest)) - len("{{}}")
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

// maxActionLength limits how much text is copied and searched to find the end of an action.
const maxActionLength = 2048

// A writer prints the pipelines of one action back as template text, with probes.
type writer struct {
	*Set
	site gotemplate.Site
}

// pipeline returns the text of a pipeline with probes. tested is set if an if or with tests its result.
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
	isLogical := len(pipe.Cmds) == 1 && slices.Contains([]string{"and", "or", "not"}, functionOf(first))
	if inner, isGroup := first.Args[0].(*parse.PipeNode); isGroup && len(pipe.Cmds) == 1 && len(first.Args) == 1 {
		return declaration + "(" + w.pipeline(inner, tested) + ")"
	}
	var probed, written string
	for _, command := range pipe.Cmds {
		var words, arguments []string
		function := functionOf(command)
		for i, argument := range command.Args {
			words = append(words, w.operand(argument, i > 0 && (tested && isLogical || function == "not")))
			arguments = append(arguments, argument.String())
		}
		isPipedIntoNot := function == "not" && len(words) == 1 && probed != ""
		if slices.Contains(watched, function) && (len(words) > 1 || probed != "") || isPipedIntoNot {
			if probed != "" {
				words = append(words, "("+probed+")")
				arguments = append(arguments, written)
			}
			if isPipedIntoNot {
				function = Condition
			}
			probed = words[0] + " " + w.probe(function, words[1:], arguments[1:])
		} else {
			probed = piped(probed, strings.Join(words, " "))
		}
		written = piped(written, command.String())
	}
	if tested && !isLogical {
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

// probe adds a Point, and wraps each of words in a probe for it. written is the original text of the words.
func (w writer) probe(function string, words, written []string) string {
	var calls []string
	for i, word := range words {
		const format = `((lookup %q "" "" "-").session.See %d %d %s)`
		calls = append(calls, fmt.Sprintf(format, probeAPI, len(w.points), i, word))
	}
	w.points = append(w.points, &Point{w.site, function, written})
	return strings.Join(calls, " ")
}

func functionOf(command *parse.CommandNode) string {
	switch first := command.Args[0].(type) {
	case *parse.IdentifierNode:
		return first.Ident
	case *parse.FieldNode, *parse.VariableNode:
		callsMethod := func(method string) bool { return strings.HasSuffix(first.String(), "."+method) }
		if slices.ContainsFunc(FileMethods, callsMethod) {
			return GetFile
		}
	}
	return ""
}

func piped(from, command string) string {
	if from == "" {
		return command
	}
	return from + " | " + command
}

// A Session receives the calls of the probes during one render.
type Session struct {
	set *Set
	see Observer
	// pending is a stack of the arguments seen so far, for calls whose last argument has not been seen
	// yet. Calls nest, so the innermost call's arguments are at the end.
	pending []any
}

// Start returns the Session for a new render. The session passes the arguments of each point to see.
func (s *Set) Start(see Observer) *Session { return &Session{set: s, see: see} }

// Answer returns the result of a probe's lookup call, or nil if the lookup is the chart's own.
func (s *Session) Answer(apiVersion string) map[string]any {
	if apiVersion != probeAPI {
		return nil
	}
	return map[string]any{"session": s}
}

// See is called by a probe with one argument of a point. It returns the value to use for that argument.
func (s *Session) See(point, index int, value any) any {
	at := s.set.points[point]
	s.pending = append(s.pending, value)
	if index < len(at.Arguments)-1 {
		return value
	}
	first := len(s.pending) - len(at.Arguments)
	value = s.see(at, s.pending[first:])
	s.pending = s.pending[:first]
	return value
}
