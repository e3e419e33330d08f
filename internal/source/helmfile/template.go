package helmfile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"text/template/parse"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

// The limits that stop an endless template.
const (
	mostSteps  = 5_000_000 // for all the templates of one environment
	mostBytes  = 16 << 20
	mostNested = 100
)

var errTooMuch = errors.New("it does too much work, and may never end")

// An output is a rendered template.
type output struct {
	// file is nil if the template failed. Its places map back to the template, or to the values that it printed.
	file *renderer.File
	// usesUnknown is set if an unknown value went into the output, and isGuessed is set if a condition depended on an
	// unknown value.
	usesUnknown, isGuessed bool
}

// An execution is one attempt to render a template.
type execution struct {
	*loader
	context
	output
	functions template.FuncMap
	// helpers has the named templates, for include.
	helpers *template.Template

	text strings.Builder
	// sites has the place of each node of the templates, and site is the one that is being executed.
	sites []site
	site  site
	// pieces divide the text by the sites that printed it.
	pieces []piece
	// depth counts the calls of include and tpl that are running.
	depth int
}

// A site is a text or an action in a template.
type site struct {
	renderer.Place
	isText bool
}

// renderYAML renders a template whose output is YAML. If an unknown value makes the YAML invalid, renderYAML records a
// warning and returns no file.
func (l *loader) renderYAML(file *renderer.File, c context) output {
	rendered := l.render(file, c)
	if rendered.file == nil || !rendered.usesUnknown && !deploy.IsUnknown(rendered.file.Text) {
		return rendered
	}
	if _, failure := documents(rendered.file); failure != nil && deploy.IsUnknown(rendered.file.Text) {
		l.skipTemplate(failure.Origin.Place)
		return output{}
	}
	return rendered
}

func (l *loader) skipTemplate(at renderer.Place) {
	l.warn(placed.At(at), "%s was not checked: it needs a value that is not available", at.File.Path)
}

var (
	errorPrefix = regexp.MustCompile(`^(?s).*template: file\d+:(\d+)(:\d+)?: (executing .*?>: )?(error calling )?`)
	missingKey  = regexp.MustCompile(`at <(\S*)>: map has no entry for key "(.*)"$`)
	valuesField = regexp.MustCompile(`^\$?(\.Values|\.StateValues|\.Environment\.Values)\.(.+)`)
)

// render executes a template. If that fails, it records the reason on the target.
func (l *loader) render(file *renderer.File, c context) output {
	e := &execution{loader: l, context: c}
	err := e.run(file)
	if err == nil {
		e.file = textfile.Derive(file.Path, e.text.String(), sourceMap{file, e.pieces, c.values.merged()}.origin)
		return e.output
	}
	message, hint := errorPrefix.ReplaceAllString(err.Error(), ""), ""
	missing := missingKey.FindStringSubmatch(err.Error())
	if missing != nil {
		message = fmt.Sprintf("%s is not set in the environment %s", missing[1], l.environment)
		if field := valuesField.FindStringSubmatch(missing[1]); field != nil {
			keys := strings.Split(field[2], ".")
			if c.values.isOpen && c.assume(keys) {
				return l.render(file, c)
			}
			parent := c.values.merged().Get(keys[:max(slices.Index(keys, missing[2]), 0)]...)
			hint = deploy.Suggest(missing[2], parent.Keys())
		}
	}
	isSyntax := !errors.As(err, new(template.ExecError))
	mayBeUnknown := e.usesUnknown || deploy.IsUnknown(fmt.Sprint(c.values.merged().Data))
	if !isSyntax && (c.values.isOpen || c.values.isGuessed || e.isGuessed || missing == nil && mayBeUnknown) {
		l.skipTemplate(e.site.Place)
		return output{}
	}
	defer func(doubt string) { l.doubt = doubt }(l.doubt)
	if missing != nil && hint == "" {
		l.doubtMissingValue(c.values)
	}
	l.fail(e.site.Place, "helmfile cannot render this template: "+message, hint)
	return output{}
}

// assume sets a missing value to an unknown one, and reports whether it was missing.
func (c *context) assume(keys []string) bool {
	data := c.data
	for _, top := range [][]string{{"Values"}, {"StateValues"}, {"Environment", "Values"}} {
		field := fieldpath.New(append(top, keys...)...)
		if _, isSet := field.Get(data); !isSet {
			data = fieldpath.As[map[string]any](field.With(data, deploy.Unknown))
		}
	}
	wasMissing := fieldpath.Hash(data) != fieldpath.Hash(c.data)
	c.data = data
	return wasMissing
}

func (e *execution) run(file *renderer.File) error {
	e.functions = e.newFunctions()
	e.helpers = template.New("")
	if !e.isLenient {
		e.helpers.Option("missingkey=error")
	}
	e.helpers.Funcs(e.functions)
	for _, name := range glob(e.Repository, e.folder, "_*.tpl") {
		helper, _ := e.open(name) // a file that cannot be read defines nothing
		if _, err := e.parse(helper); err != nil {
			return err
		}
	}
	main, err := e.parse(file)
	if err != nil {
		return err
	}
	return main.Execute(&e.text, e.data)
}

// parse adds a file to the helpers, and instruments the templates that it defines.
func (e *execution) parse(file *renderer.File) (*template.Template, error) {
	name := "file" + strconv.Itoa(len(e.sites))
	e.sites = append(e.sites, site{}) // so that the next file has another name
	parsed, err := e.helpers.New(name).Parse(file.Text)
	if err != nil {
		if match := errorPrefix.FindStringSubmatch(err.Error()); e.depth == 0 && match != nil {
			line, _ := strconv.Atoi(match[1])
			e.site = site{Place: file.Line(line)}
		}
		return nil, err
	}
	for _, t := range parsed.Templates() {
		if t.Tree != nil && t.ParseName == name {
			e.instrument(file, t.Root)
		}
	}
	return parsed, nil
}

// probe holds the parsed calls of _at and _decide, which [execution.instrument] inserts into templates.
var probe = template.Must(template.New("").
	Funcs(template.FuncMap{"_at": fmt.Sprint, "_decide": fmt.Sprint}).
	Parse("{{_at 0}}{{(_decide)}}")).Root.Nodes

// instrument inserts calls into a list of template nodes: [execution.at] before each node, and [execution.decide] on
// each value that a condition depends on.
func (e *execution) instrument(file *renderer.File, list *parse.ListNode) {
	if list == nil {
		return
	}
	// The first call counts the rounds of a loop that has an empty body.
	nodes := []parse.Node{e.callAt(site{Place: renderer.Place{File: file, Start: int(list.Pos), End: int(list.Pos)}})}
	for _, node := range list.Nodes {
		start := int(node.Position())
		s := site{Place: actionAt(file, start)}
		var branch *parse.BranchNode
		switch node := node.(type) {
		case *parse.TextNode:
			s = site{renderer.Place{File: file, Start: start, End: start + len(node.Text)}, true}
		case *parse.ActionNode:
			watchComparisons(node.Pipe)
		case *parse.IfNode:
			branch = &node.BranchNode
		case *parse.WithNode:
			branch = &node.BranchNode
		case *parse.RangeNode:
			branch = &node.BranchNode
		}
		if branch != nil {
			watchComparisons(branch.Pipe)
			branch.Pipe.Cmds = append(branch.Pipe.Cmds, callDecide().Cmds...)
			e.instrument(file, branch.List)
			e.instrument(file, branch.ElseList)
		}
		nodes = append(nodes, e.callAt(s), node)
	}
	list.Nodes = nodes
}

// actionAt returns the action around an offset, with its braces.
func actionAt(file *renderer.File, offset int) renderer.Place {
	start := max(strings.LastIndex(file.Text[:offset], "{{"), 0)
	end := offset + strings.Index(file.Text[offset:], "}}") + len("}}")
	return renderer.Place{File: file, Start: start, End: min(end, len(file.Text))}
}

func (e *execution) callAt(s site) parse.Node {
	call := probe[0].Copy().(*parse.ActionNode)
	call.Pipe.Cmds[0].Args[1].(*parse.NumberNode).Int64 = int64(len(e.sites))
	e.sites = append(e.sites, s)
	return call
}

func callDecide(arguments ...parse.Node) *parse.PipeNode {
	call := probe[1].(*parse.ActionNode).Pipe.Cmds[0].Args[0].Copy().(*parse.PipeNode)
	call.Cmds[0].Args = append(call.Cmds[0].Args, arguments...)
	return call
}

// comparisons are the built-in functions whose result does not show that an argument was unknown.
var comparisons = []string{"eq", "ne", "lt", "le", "gt", "ge", "not", "and", "len"}

// watchComparisons passes the arguments of each comparison in a pipeline through [execution.decide].
func watchComparisons(pipe *parse.PipeNode) {
	var commands []*parse.CommandNode
	for _, command := range pipe.Cmds {
		function, isCall := command.Args[0].(*parse.IdentifierNode)
		compares := isCall && slices.Contains(comparisons, function.Ident)
		for i, argument := range command.Args {
			if inner, isPipe := argument.(*parse.PipeNode); isPipe {
				watchComparisons(inner)
			}
			if compares && i > 0 && argument.Type() != parse.NodeNil {
				command.Args[i] = callDecide(argument)
			}
		}
		if compares && commands != nil {
			commands = append(commands, callDecide().Cmds...)
		}
		commands = append(commands, command)
	}
	pipe.Cmds = commands
}

// at records that a site is about to be executed.
func (e *execution) at(index int) (string, error) {
	if e.depth == 0 {
		e.site = e.sites[index]
		if last := len(e.pieces) - 1; last >= 0 && e.pieces[last].start == e.text.Len() {
			e.pieces = e.pieces[:last] // it printed nothing
		}
		e.pieces = append(e.pieces, piece{e.site, e.text.Len()})
	}
	if e.steps++; e.steps > mostSteps || e.text.Len() > mostBytes {
		return "", errTooMuch
	}
	return "", nil
}

// decide returns its argument, and sets isGuessed if the argument is unknown.
func (e *execution) decide(value any) any {
	e.isGuessed = e.isGuessed || isUnknown(value)
	return value
}

// include executes a named template, and returns its output.
func (e *execution) include(name string, data any) (string, error) {
	if e.depth >= mostNested {
		return "", errTooMuch
	}
	e.depth++
	defer func() { e.depth-- }()
	var text strings.Builder
	err := e.helpers.ExecuteTemplate(&text, name, data)
	return text.String(), err
}

func (e *execution) tpl(text string, data any) (string, error) {
	e.depth++
	defer func() { e.depth-- }()
	parsed, err := e.parse(textfile.New("", text))
	if err != nil {
		return "", err
	}
	return e.include(parsed.Name(), data)
}
