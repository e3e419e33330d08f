// Package trace records which template text or action produced each byte of a render.
//
// It works with Helm's unmodified engine. Each template is replaced by an instrumented copy that reports its steps
// to a Recorder. The copy gets the Recorder from lookup, the only template function whose results the caller of
// the engine can supply. Nothing is added to the output, so checksums, trunc and fromYaml see the real text.
package trace

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template/parse"

	"helm-validate/internal/base/template/gotemplate"
)

// recorderAPI is not a valid apiVersion, so no chart looks it up.
const recorderAPI = "helm-validate trace"

// Instrumented is a copy of a template that prints the same output, and reports each step to a Recorder.
type Instrumented struct {
	Text  string
	sites []gotemplate.Site
}

// Instrument instruments a template. It fails only if the template does not parse.
func Instrument(template *gotemplate.Template) (*Instrumented, error) {
	trees, err := template.Trees()
	if err != nil {
		return nil, err
	}
	w := instrumenter{template: template, frame: "$hv_"}
	for strings.Contains(template.Text, w.frame) {
		w.frame += "_"
	}
	for _, name := range slices.Sorted(maps.Keys(trees)) {
		if name == template.Name {
			w.tree(trees[name])
			continue
		}
		w.printf("{{define %q}}", name)
		w.tree(trees[name])
		w.printf("{{end}}")
	}
	return &Instrumented{w.text.String(), w.sites}, nil
}

type instrumenter struct {
	template *gotemplate.Template
	frame    string // the variable that holds the Frame, named so as not to clash with the template's own
	text     strings.Builder
	sites    []gotemplate.Site
}

func (w *instrumenter) printf(format string, arguments ...any) {
	fmt.Fprintf(&w.text, format, arguments...)
}

func (w *instrumenter) tree(tree *parse.Tree) {
	// Go ignores an empty define if the name is already defined. To preserve that, add nothing to an empty one.
	if parse.IsEmptyTree(tree.Root) {
		w.printf("%s", tree.Root)
		return
	}
	w.printf(`{{if %s := (lookup %q "" "" "-").recorder.Enter %q}}`, w.frame, recorderAPI, w.template.Name)
	w.list(tree.Root)
	w.printf("{{%s.Leave}}{{end}}", w.frame)
}

var keywords = map[parse.NodeType]string{parse.NodeIf: "if", parse.NodeWith: "with", parse.NodeRange: "range"}

func (w *instrumenter) list(list *parse.ListNode) {
	for i, node := range list.Nodes {
		// Helm parses the template again for each render. To keep it short, one call covers a text and the next action.
		isText := node.Type() == parse.NodeText
		if !isText && i > 0 && list.Nodes[i-1].Type() == parse.NodeText {
			w.printf("{{%s.TextAndStep %d}}", w.frame, len(w.sites)-1)
		} else if !isText || i+1 == len(list.Nodes) || list.Nodes[i+1].Type() == parse.NodeText {
			w.printf("{{%s.Step %d}}", w.frame, len(w.sites))
		}
		w.sites = append(w.sites, gotemplate.Site{Template: w.template, Node: node})
		action, isAction := node.(*parse.ActionNode)
		call, isCall := node.(*parse.TemplateNode)
		switch branch := gotemplate.Branch(node); {
		case isText: // the call of Step or TextAndStep prints the text
		case isAction && len(action.Pipe.Decl) == 0:
			w.printf("{{%s | %s.Print}}", action.Pipe, w.frame)
		case isCall && call.Pipe == nil: // unlike template, include lets us see the output
			w.printf("{{include %q nil | %s.Print}}", call.Name, w.frame)
		case isCall:
			w.printf("{{include %q (%s) | %s.Print}}", call.Name, call.Pipe, w.frame)
		case branch != nil:
			w.printf("{{%s %s}}", keywords[node.Type()], branch.Pipe)
			w.list(branch.List)
			if branch.ElseList != nil {
				w.printf("{{else}}")
				w.list(branch.ElseList)
			}
			w.printf("{{end}}")
		default:
			w.printf("%s", node)
		}
	}
}
