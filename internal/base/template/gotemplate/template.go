// Package gotemplate parses a chart's templates, and the errors that Helm's template engine reports for them.
package gotemplate

import (
	"cmp"
	"iter"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template/parse"
)

// A Template is one file, under the name that Helm gives it: shop/templates/app.yaml.
type Template struct {
	Name, Text string
	parsed     func() (map[string]*parse.Tree, error)
	defines    func() bool
}

// New returns a Template, which is parsed on first use.
func New(name, text string) *Template {
	t := &Template{Name: name, Text: text}
	t.parsed = sync.OnceValues(t.parse)
	t.defines = sync.OnceValue(t.mayDefine)
	return t
}

func (t *Template) parse() (map[string]*parse.Tree, error) {
	tree := parse.New(t.Name)
	trees := map[string]*parse.Tree{}
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(t.Text, "", "", trees); err != nil {
		return nil, err
	}
	return trees, nil
}

// MayHoldHelpers reports whether the file may define something that other templates use.
func (t *Template) MayHoldHelpers() bool { return t.Partial() || t.defines() }

func (t *Template) mayDefine() bool {
	if !strings.Contains(t.Text, "define") && !strings.Contains(t.Text, "block") {
		return false // no need to parse
	}
	trees, _ := t.Trees()
	return len(trees) > 1 || trees[t.Name] == nil
}

// Trees returns the parse trees of the file and of each define in it, by name.
func (t *Template) Trees() (map[string]*parse.Tree, error) { return t.parsed() }

// Partial reports whether the file's name starts with an underscore. Helm uses such a file only for its defines.
func (t *Template) Partial() bool { return strings.HasPrefix(path.Base(t.Name), "_") }

// InHelmOrder sorts templates into the order in which Helm parses and renders them. If two defines
// have the same name, the later one wins.
func InHelmOrder(templates []*Template) {
	slices.SortFunc(templates, func(a, b *Template) int {
		return cmp.Or(strings.Count(b.Name, "/")-strings.Count(a.Name, "/"), strings.Compare(b.Name, a.Name))
	})
}

// A Site is a piece of text or an action in a template.
type Site struct {
	Template *Template
	Node     parse.Node
}

const (
	comment = `(?:-\s)?/\*.*?\*/(?:\s-)?`
	literal = `"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\x60[^\x60]*\x60`
)

// Control matches the start of an action that prints nothing, such as if, end or an assignment.
var Control = regexp.MustCompile(`^\{\{-?\s*(if|else|end|with|range|/\*|\$\w+ *:?=)`)

// Action matches one action or comment, with its braces.
var Action = regexp.MustCompile(`(?s)\{\{(?:` + comment + `|(?:` + literal + `|[^"'\x60])*?)\}\}`)

// Start returns the start of [Site.Bounds], which is faster to find than the end.
func (s Site) Start() int {
	start := int(s.Node.Position())
	if _, isText := s.Node.(*parse.TextNode); isText {
		return start
	}
	return strings.LastIndex(s.Template.Text[:start], "{{")
}

// Bounds returns the site's byte range in its template. For an action, that includes the braces.
func (s Site) Bounds() (start, end int) {
	start = s.Start()
	if text, isText := s.Node.(*parse.TextNode); isText {
		return start, start + len(text.Text)
	}
	rest := s.Template.Text[start:]
	// Nearly every action ends at the first }}, and a short text is much faster to match.
	if at := Action.FindStringIndex(rest[:strings.Index(rest, "}}")+len("}}")]); at != nil && at[0] == 0 {
		return start, start + at[1]
	}
	return start, start + Action.FindStringIndex(rest)[1]
}

// Branch returns the common part of if, with and range, or nil for any other node.
func Branch(node parse.Node) *parse.BranchNode {
	switch node := node.(type) {
	case *parse.IfNode:
		return &node.BranchNode
	case *parse.WithNode:
		return &node.BranchNode
	case *parse.RangeNode:
		return &node.BranchNode
	}
	return nil
}

// Pipe returns the pipeline of an action of any kind, or nil.
func Pipe(node parse.Node) *parse.PipeNode {
	switch node := node.(type) {
	case *parse.ActionNode:
		return node.Pipe
	case *parse.TemplateNode:
		return node.Pipe
	}
	if branch := Branch(node); branch != nil {
		return branch.Pipe
	}
	return nil
}

// Words returns the function names and operands of an action, including those in parentheses.
func Words(node parse.Node) (words []parse.Node) {
	switch node := node.(type) {
	case *parse.ChainNode:
		return Words(node.Node)
	case *parse.PipeNode:
		for _, command := range node.Cmds {
			for _, argument := range command.Args {
				words = append(words, Words(argument)...)
			}
		}
		return words
	}
	if pipe := Pipe(node); pipe != nil {
		return Words(pipe)
	}
	return []parse.Node{node}
}

// Branches yields, for each non-empty body or else block of an if, with or range, that action and the
// block's first node.
func Branches(t *Template) iter.Seq2[Site, parse.Node] {
	return func(yield func(Site, parse.Node) bool) {
		var lists []*parse.ListNode
		trees, _ := t.Trees()
		for _, name := range slices.Sorted(maps.Keys(trees)) {
			lists = append(lists, trees[name].Root)
		}
		for ; len(lists) > 0; lists = lists[1:] {
			for _, node := range lists[0].Nodes {
				branch := Branch(node)
				if branch == nil {
					continue
				}
				for _, arm := range []*parse.ListNode{branch.List, branch.ElseList} {
					if arm == nil || len(arm.Nodes) == 0 {
						continue
					} else if !yield(Site{t, node}, arm.Nodes[0]) {
						return
					}
					lists = append(lists, arm)
				}
			}
		}
	}
}

// Sites returns the texts and actions of the file and of its defines, in the order of the text.
func (t *Template) Sites() (sites []Site) {
	trees, _ := t.Trees()
	for _, tree := range trees {
		sites = t.appendSites(sites, tree.Root)
	}
	slices.SortFunc(sites, func(a, b Site) int { return cmp.Compare(a.Node.Position(), b.Node.Position()) })
	return sites
}

// OwnSites is like Sites, but leaves out the defines.
func (t *Template) OwnSites() []Site {
	if trees, _ := t.Trees(); trees[t.Name] != nil {
		return t.appendSites(nil, trees[t.Name].Root)
	}
	return nil
}

func (t *Template) appendSites(sites []Site, list *parse.ListNode) []Site {
	if list == nil {
		return sites
	}
	for _, node := range list.Nodes {
		sites = append(sites, Site{t, node})
		if branch := Branch(node); branch != nil {
			sites = t.appendSites(t.appendSites(sites, branch.List), branch.ElseList)
		}
	}
	return sites
}
