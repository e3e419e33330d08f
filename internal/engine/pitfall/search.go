package pitfall

import (
	"iter"
	"slices"
	"strings"
	"text/template/parse"
	"unicode"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/gotemplate"
)

// Parsing and analysing every template costs about as much as a render. So a check first scans the actions for the
// words that must be there if the chart has the mistake, and does the exact work only if it finds them. A scan never
// decides by itself that something is a mistake. The tests compare the scans with the parser and the exact analyses.

// An action is the text between a pair of braces in a template.
type action struct {
	text     string
	start    int
	template *gotemplate.Template
}

// actionsOf yields the actions of a template without parsing it. It skips comments.
func actionsOf(t *gotemplate.Template) iter.Seq[action] {
	return func(yield func(action) bool) {
		for rest := t.Text; ; {
			if _, rest, _ = strings.Cut(rest, "{{"); rest == "" {
				return
			}
			if strings.HasPrefix(strings.TrimLeft(rest, "- \t\r\n"), "/*") {
				_, rest, _ = strings.Cut(rest, "*/")
				continue
			}
			end := 0
			for end < len(rest) && rest[end] != '}' {
				end += max(quotedLength(rest[end:]), 1)
			}
			if !yield(action{rest[:end], len(t.Text) - len(rest), t}) {
				return
			}
			rest = rest[end:]
		}
	}
}

// quotedLength returns the length of the quoted string or character at the start of text, or 0 if there is none.
func quotedLength(text string) int {
	quote := text[0]
	if quote != '"' && quote != '`' && quote != '\'' {
		return 0
	}
	for i := 1; i < len(text); i++ {
		if text[i] == quote {
			return i + 1
		} else if text[i] == '\\' && quote != '`' {
			i++
		}
	}
	return len(text)
}

// words yields the action's keywords, function names, operands such as $item.name, and strings with their quotes.
func (a action) words(yield func(string) bool) {
	for rest := a.text; rest != ""; {
		length := quotedLength(rest)
		if length == 0 {
			for length < len(rest) && isInOperand(rest[length]) {
				length++
			}
		}
		if length > 0 && !yield(rest[:length]) {
			return
		}
		rest = rest[max(length, 1):]
	}
}

func isInOperand(b byte) bool {
	isLetter := 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || b > unicode.MaxASCII
	return isLetter || b == '.' || b == '$' || b == '_' || '0' <= b && b <= '9'
}

// has reports whether the action has one of the words.
func (a action) has(words ...string) bool {
	if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(a.text, word) }) {
		for word := range a.words {
			if slices.Contains(words, word) {
				return true
			}
		}
	}
	return false
}

// firstArguments returns the first argument of each call of the functions or methods. An argument that is not a string
// literal is returned as "".
func (a action) firstArguments(functions ...string) (arguments []string) {
	isNext := false
	for word := range a.words {
		if isNext {
			arguments[len(arguments)-1] = unquoted(word)
		}
		isNext = slices.ContainsFunc(functions, func(function string) bool {
			receiver, isCall := strings.CutSuffix(word, function)
			return isCall && (receiver == "" || strings.HasSuffix(receiver, "."))
		})
		if isNext {
			arguments = append(arguments, "")
		}
	}
	return arguments
}

// unquoted returns the text inside the quotes of a string, or "" for any other word.
func unquoted(word string) string {
	if len(word) < len(`""`) || word[0] != '"' && word[0] != '`' {
		return ""
	}
	return word[1 : len(word)-1]
}

// site parses the action's file, and returns the action's node. The node is nil for an action such as end.
func (a action) site() gotemplate.Site {
	for _, site := range a.template.Sites() {
		if at := int(site.Node.Position()); a.start <= at && at < a.start+len(a.text) {
			return site
		}
	}
	return gotemplate.Site{}
}

// actionsWith yields the actions of the enabled charts that contain text.
func (r *review) actionsWith(text string) iter.Seq[action] {
	return func(yield func(action) bool) {
		for _, t := range r.templates {
			if !strings.Contains(t.Text, text) {
				continue
			}
			for a := range actionsOf(t) {
				if strings.Contains(a.text, text) && !yield(a) {
					return
				}
			}
		}
	}
}

// indexHelpers returns the file that defines each helper.
func (r *review) indexHelpers() map[string]*gotemplate.Template {
	files := map[string]*gotemplate.Template{}
	for a := range r.actionsWith("define") {
		for _, name := range a.firstArguments("define") {
			files[name] = a.template
		}
	}
	return files
}

// calls reports whether an enabled chart calls one of the functions.
func (r *review) calls(functions ...string) bool {
	for _, function := range functions {
		for a := range r.actionsWith(function) {
			if a.has(function) {
				return true
			}
		}
	}
	return false
}

// A nameIndex holds the names that some actions read. A name in a full path, such as tag in
// .Values.image.tag, is listed under the name before it, here image. Any other name, as in $item.name or
// index $map "name", is relative, and is listed under "".
type nameIndex map[string]map[string]bool

func (x nameIndex) add(parent, name string) {
	if x[parent] == nil {
		x[parent] = map[string]bool{}
	}
	x[parent][name] = true
}

// otherObjects lists Helm's built-in objects whose fields are not values.
var otherObjects = []string{"Chart", "Release", "Capabilities", "Template", "Files"}

func (x nameIndex) addAction(a action) {
	looksUp := false
	for word := range a.words {
		looksUp = looksUp || word == "index" || word == "get" || word == "dig" || word == "pluck" || word == "hasKey"
		if quotedLength(word) > 0 {
			if looksUp {
				x.add("", unquoted(word))
			}
			continue
		}
		_, fields, _ := strings.Cut(word, ".")
		parent := ""
		for name := range strings.SplitSeq(fields, ".") {
			if parent == "" && slices.Contains(otherObjects, name) {
				break
			} else if name != "" && name != "Values" {
				x.add(parent, name)
			}
			if parent != "" || name == "Values" {
				parent = name
			}
		}
	}
}

// mayName reports whether the actions may name key, which is one of chart c's values.
func (x nameIndex) mayName(c *chart, key path) bool {
	return x[parentName(c, key)][key.Field()] || x[""][key.Field()]
}

// parentName returns the second last name in the full path by which a template of c reads key: image for
// .Values.image.tag, and Values for .Values.image.
func parentName(c *chart, key path) string {
	if len(key) == len(c.Prefix)+1 {
		return "Values"
	}
	return key.Parent().Field()
}

// indexNames returns the names in all actions of each enabled chart.
func (r *review) indexNames() map[*chart]nameIndex {
	indexes := map[*chart]nameIndex{}
	haveSameText := func(a, b *gotemplate.Template) bool { return a.Text == b.Text }
	for _, c := range r.enabled {
		isCopy := func(other *chart) bool { return slices.EqualFunc(c.Templates, other.Templates, haveSameText) }
		if first := r.enabled[slices.IndexFunc(r.enabled, isCopy)]; first != c {
			indexes[c] = indexes[first]
			continue
		}
		indexes[c] = nameIndex{}
		for _, t := range c.Templates {
			for a := range actionsOf(t) {
				indexes[c].addAction(a)
			}
		}
	}
	return indexes
}

// mayName reports whether a template may name key. The template may belong to the key's chart, to one of that chart's
// parents, or to one of its subcharts, because the helpers of a library chart read the values of their caller.
func (r *review) mayName(key path) bool {
	owner := r.owningChart(key)
	return slices.ContainsFunc(r.enabled, func(c *chart) bool {
		if key.Within(c.Prefix) {
			return r.names()[c].mayName(c, key)
		}
		return c.Prefix.Within(owner.Prefix) && r.names()[c].mayName(owner, key)
	})
}

// actionsFeeding yields the actions that call one of the functions, going backwards through each file. It also yields
// the actions that can pass a value to those calls, by setting a variable or the dot.
func (r *review) actionsFeeding(functions ...string) iter.Seq[action] {
	return func(yield func(action) bool) {
		for _, t := range r.templates {
			if !slices.ContainsFunc(functions, func(name string) bool { return strings.Contains(t.Text, name) }) {
				continue
			}
			var used []string
			for _, a := range slices.Backward(slices.Collect(actionsOf(t))) {
				if !a.has(functions...) && !a.sets(used) {
					continue
				} else if !yield(a) {
					return
				}
				for word := range a.words {
					isVariable := word == "." || len(word) > 1 && word[0] == '$' && !strings.Contains(word, ".")
					if isVariable && !slices.Contains(used, word) {
						used = append(used, word)
					}
				}
			}
		}
	}
}

// sets reports whether the action may set one of the variables, which may include the dot.
func (a action) sets(variables []string) bool {
	assigned, _, isAssignment := strings.Cut(a.text, "=")
	return isAssignment && action{text: assigned}.has(variables...) || slices.Contains(variables, ".") && a.has("with")
}

// fieldsOf returns the names in an operand such as .Values.image.tag or $.Release.Name, or nil for any other node.
func fieldsOf(node parse.Node) []string {
	switch node := node.(type) {
	case *parse.FieldNode:
		return node.Ident
	case *parse.VariableNode:
		return node.Ident[1:]
	}
	return nil
}

// valuesKey returns the key within a chart's values that an operand such as .Values.image.tag names, or nil.
func valuesKey(node parse.Node) path {
	fields := fieldsOf(node)
	if i := slices.Index(fields, "Values"); i >= 0 && i+1 < len(fields) {
		return fieldpath.New(fields[i+1:]...)
	}
	return nil
}
