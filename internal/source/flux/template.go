package flux

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"
	"text/template"
	"text/template/parse"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

// This file renders the templates of a ResourceSet, which are Go templates with the delimiters << and >>.

var (
	inputUse = regexp.MustCompile(`\binputs\b((?:\.\w+)*)`)
	// printsInput matches an action that prints one input unchanged, at the start of a text.
	printsInput = regexp.MustCompile(
		`^\s*<<-?\s*inputs((?:\.\w+)+)\s*(?:\|\s*(?:quote|int|toYaml|toJson|n?indent \d+)\s*)*-?>>`)
	templatePlace = regexp.MustCompile(`^template: :(\d+)(?::\d+)?: (?:executing "" )?`)
	missingKey    = regexp.MustCompile(`<inputs((?:\.\w+)*)>: map has no entry for key "(\w+)"`)
)

// renderResource renders an entry of resources. The operator prints the entry as YAML first, which drops the
// quotes around an action.
func (s inputSet) renderResource(t *deploy.Target, resource placed.Value) (_ []placed.Value, rendered bool) {
	printed, _ := yaml.Marshal(resource.Data) // decoded data always encodes
	output, err := s.render(string(printed))
	if err != nil {
		line := strings.TrimSpace(textfile.New("", string(printed)).Line(lineOf(err)).Text())
		at := firstField(resource, func(text string) bool {
			return strings.Contains(text, "<<") && (strings.Contains(line, text) || strings.Contains(text, line))
		})
		s.failTemplate(t, at, templatePlace.ReplaceAllString(err.Error(), ""), s.suggest(err))
		return nil, false
	}
	data, _, err := yamldoc.Read(output.String())
	if fieldpath.As[map[string]any](data) == nil || err != nil {
		s.failTemplate(t, fieldWith(resource, "<<"), output.whyNotYAML(), "add | quote to an input that is text")
		return nil, false
	}
	return []placed.Value{placed.New(data, resource.File, func(field fieldpath.Path) placed.Spot {
		for i := range field {
			written := resource.At(field[:i+1])
			if input, rest := s.printedBy(written.Text()); input.Exists() && rest == "" && i+1 < len(field) {
				return input.At(field[i+1:]).Spot()
			} else if input.Exists() && rest == "" {
				return placed.Spot{Key: written.Spot().Key, Value: input.Spot().Place()}
			}
		}
		return resource.At(field).Spot()
	})}, true
}

// renderDocuments renders a resourcesTemplate, which is a text with any number of documents.
func (s inputSet) renderDocuments(t *deploy.Target, text placed.Value) (objects []placed.Value, rendered bool) {
	source := text.Content()
	output, err := s.render(source.Text)
	if err != nil {
		at := placed.At(source.Line(lineOf(err)))
		s.failTemplate(t, at, templatePlace.ReplaceAllString(err.Error(), ""), s.suggest(err))
		return nil, false
	}
	file := textfile.Derive(source.Path, output.String(), func(at renderer.Place) renderer.Origin {
		return renderer.Origin{Place: s.origin(source, output, at)}
	})
	for _, d := range renderer.ReadManifests(file) {
		switch {
		case !d.Broken():
			objects = append(objects, placed.Of(d))
		case deploy.IsUnknown(d.Text):
			s.failTemplate(t, text, deploy.Unknown, "")
		default:
			t.Unreadable = append(t.Unreadable, d)
		}
	}
	return objects, true
}

// origin maps a place in the output back to what the user wrote. For literal text, that is the same text in the
// template. For the output of an action, it is the input that was printed, if known, and otherwise the action's line.
func (s inputSet) origin(source *renderer.File, o *output, at renderer.Place) renderer.Place {
	next := sort.Search(len(o.copies), func(i int) bool { return o.copies[i].to > at.Start })
	if next == 0 {
		return source.Line(1)
	}
	c := o.copies[next-1]
	start := min(c.from+at.Start-c.to, c.from+c.length, len(source.Text))
	if at.Start < c.to+c.length {
		return source.Range(start, min(start+at.End-at.Start, c.from+c.length, len(source.Text)))
	}
	input, rest := s.printedBy(source.Text[start:])
	if scalar := input.Spot().Value; scalar.File != nil && (rest == "" || rest[0] == '\n') {
		return scalar
	}
	return source.Range(start, max(start, source.Range(start, start).Line().End))
}

// printedBy returns the input that the action at the start of a text prints, and the text after the action.
func (s inputSet) printedBy(text string) (input placed.Value, rest string) {
	match := printsInput.FindStringSubmatch(text)
	if match == nil {
		return placed.Value{}, ""
	}
	return s.Get(strings.Split(match[1], ".")[1:]...), text[len(match[0]):]
}

// render executes a template. An action that prints an unknown input prints [deploy.Unknown]. If a condition, a loop or
// a variable depends on such an input, render returns an error whose text is [deploy.Unknown].
func (s inputSet) render(text string) (*output, error) {
	parsed, err := template.New("").Delims("<<", ">>").Option("missingkey=error").Funcs(functions()).
		Funcs(template.FuncMap{"inputs": func() any { return fieldpath.Clone(s.Data) }}).Parse(text)
	if err != nil {
		return nil, err
	}
	o := &output{texts: map[*byte]parse.Pos{}}
	if parsed.Tree == nil {
		return o, nil
	} else if !s.prepare(parsed.Root, o) {
		return nil, errors.New(deploy.Unknown)
	}
	return o, parsed.Execute(o, nil)
}

// prepare records in o the offset of each text node of a template, and replaces the actions that print unknown inputs.
// It reports whether the structure of the result is known.
func (s inputSet) prepare(list *parse.ListNode, o *output) (isKnown bool) {
	for i := 0; list != nil && i < len(list.Nodes); i++ {
		var branch *parse.BranchNode
		switch node := list.Nodes[i].(type) {
		case *parse.TextNode:
			if len(node.Text) > 0 {
				o.texts[&node.Text[0]] = node.Pos
			}
		case *parse.ActionNode:
			if s.usesUnknown(node.Pipe) && len(node.Pipe.Decl) > 0 {
				return false
			} else if s.usesUnknown(node.Pipe) {
				list.Nodes[i] = &parse.TextNode{NodeType: parse.NodeText, Text: []byte(deploy.Unknown)}
			}
		case *parse.IfNode:
			branch = &node.BranchNode
		case *parse.RangeNode:
			branch = &node.BranchNode
		case *parse.WithNode:
			branch = &node.BranchNode
		}
		if branch != nil &&
			(s.usesUnknown(branch.Pipe) || !s.prepare(branch.List, o) || !s.prepare(branch.ElseList, o)) {
			return false
		}
	}
	return true
}

// usesUnknown reports whether a pipeline may read an input that comes from an external service, and so is unknown.
func (s inputSet) usesUnknown(pipeline *parse.PipeNode) bool {
	return slices.ContainsFunc(inputUse.FindAllStringSubmatch(pipeline.String(), -1), func(use []string) bool {
		key := fieldpath.New(strings.Split(use[1], ".")[1:]...)
		return slices.ContainsFunc(s.open, func(open fieldpath.Path) bool {
			return open.Within(key) || key.Within(open) && !s.At(key[:len(open)+1]).Exists()
		})
	})
}

// suggest returns a hint for a template that reads an input which is not set.
func (s inputSet) suggest(err error) string {
	match := missingKey.FindStringSubmatch(err.Error())
	if match == nil {
		return ""
	}
	above, _, _ := strings.Cut(match[1], "."+match[2])
	known := s.Get(strings.Split(above, ".")[1:]...).Keys()
	return cmp.Or(deploy.Suggest(match[2], known), "set it in every entry of inputs, or read it with get")
}

// lineOf returns the line of the template that an error names, or 0.
func lineOf(err error) (line int) {
	if match := templatePlace.FindStringSubmatch(err.Error()); match != nil {
		line, _ = strconv.Atoi(match[1])
	}
	return line
}

// An output collects what a template prints, and which parts of that are copies of the template's own text.
type output struct {
	strings.Builder
	// texts maps the first byte of each text node to its offset in the template.
	texts  map[*byte]parse.Pos
	copies []textCopy
}

// A textCopy says that some bytes were copied from an offset in the template to an offset in the output.
type textCopy struct{ from, to, length int }

func (o *output) Write(text []byte) (int, error) {
	if o.Len() > vfs.MaxManifests {
		return 0, errors.New("it prints too much")
	} else if len(text) == 0 {
		return 0, nil
	} else if from, isText := o.texts[&text[0]]; isText {
		o.copies = append(o.copies, textCopy{int(from), o.Len(), len(text)})
	}
	return o.Builder.Write(text)
}

// whyNotYAML describes an output that does not parse. The parser's own error might quote a secret input.
func (o *output) whyNotYAML() string {
	if deploy.IsUnknown(o.String()) {
		return deploy.Unknown
	}
	return "the result is not a YAML object"
}

var functions = sync.OnceValue(func() template.FuncMap {
	all := sprig.HermeticTxtFuncMap()
	maps.DeleteFunc(all, func(name string, _ any) bool {
		return strings.HasPrefix(name, "gen") // the operator cannot generate keys and certificates
	})
	toYAML := func(value any) (string, error) {
		text, err := yaml.Marshal(value)
		return string(text), err
	}
	maps.Copy(all, template.FuncMap{"toYaml": toYAML, "mustToYaml": toYAML, "slugify": slugify})
	return all
})

// slugify makes a label value of a text, and shortens it between words if it is too long.
func slugify(text string) string {
	const longest = 63
	slug := strings.Trim(keySeparators.ReplaceAllString(strings.ToLower(text), "-"), "-")
	if len(slug) <= longest {
		return slug
	} else if end := strings.LastIndex(slug[:longest+1], "-"); end > 0 {
		return slug[:end]
	}
	return slug[:longest]
}
