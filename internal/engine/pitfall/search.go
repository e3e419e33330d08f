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

// Parsing every template would add about 10% to the time for a chart with no mistakes. So a check first searches the
// templates' text for a word that must be there if the chart has the mistake. It parses or analyses the templates only
// if it finds that word. A search may have false matches, so it never decides by itself that something is a mistake.

// An excerpt is the text of one action, between its braces.
type excerpt struct {
	text     string
	start    int
	template *gotemplate.Template
}

// actionsWith yields the actions of the enabled charts that contain word.
func (r *review) actionsWith(word string) iter.Seq[excerpt] {
	return func(yield func(excerpt) bool) {
		for _, t := range r.templates {
			for from := 0; ; {
				found := strings.Index(t.Text[from:], word)
				if found < 0 {
					break
				}
				found += from
				start := strings.LastIndex(t.Text[from:found], "{{")
				text, _, _ := strings.Cut(t.Text[found:], "}}")
				if start < 0 || strings.Contains(t.Text[from+start:found], "}}") {
					from = found + len(word) // the word is in plain text
					continue
				}
				start += from + len("{{")
				from = found + len(text)
				if !yield(excerpt{t.Text[start:from], start, t}) {
					return
				}
			}
		}
	}
}

// anyAction reports whether some action contains all of the words.
func (r *review) anyAction(word string, others ...string) bool {
	for e := range r.actionsWith(word) {
		if !slices.ContainsFunc(others, func(other string) bool { return !strings.Contains(e.text, other) }) {
			return true
		}
	}
	return false
}

// site parses the excerpt's file, and returns the action. found is false if the excerpt is a comment.
func (e excerpt) site() (_ gotemplate.Site, found bool) {
	for _, site := range e.template.Sites() {
		if at := int(site.Node.Position()); e.start <= at && at < e.start+len(e.text) {
			return site, gotemplate.Pipe(site.Node) != nil
		}
	}
	return gotemplate.Site{}, false
}

// A fieldName is a name that follows a dot, with the name before that dot. parent is "" in .name and in $item.name.
type fieldName struct{ parent, name string }

// fieldNames yields the field names in a text.
func fieldNames(text string) iter.Seq[fieldName] {
	return func(yield func(fieldName) bool) {
		parent := ""
		for rest := text; ; {
			dot := strings.IndexByte(rest, '.')
			if dot < 0 {
				return
			} else if dot > 0 {
				parent = ""
			}
			name := leadingWord(rest[dot+1:])
			if name != "" && !yield(fieldName{parent, name}) {
				return
			}
			parent, rest = name, rest[dot+1+len(name):]
		}
	}
}

func leadingWord(text string) string {
	for i := range len(text) {
		if b := text[i]; b != '_' && (b < '0' || b > '9') && (b < 'a' || b > 'z') && (b < 'A' || b > 'Z') {
			return text[:i]
		}
	}
	return text
}

// A nameIndex holds the field names in a chart's templates: for each parent, the set of names that follow it.
type nameIndex map[string]map[string]any

func (x nameIndex) add(field fieldName) {
	if x[field.parent] == nil {
		x[field.parent] = map[string]any{}
	}
	x[field.parent][field.name] = true
}

func (r *review) indexNames() map[*chart]nameIndex {
	indexes := map[*chart]nameIndex{}
	for _, c := range r.Charts {
		indexes[c] = nameIndex{}
		for _, t := range c.Templates {
			for rest := t.Text; rest != "" && c.Enabled; {
				var action string
				_, rest, _ = strings.Cut(rest, "{{")
				action, rest, _ = strings.Cut(rest, "}}")
				indexes[c].addAction(action)
			}
		}
	}
	return indexes
}

// addAction adds the names in an action. A name counts as relative if the action does not give its full path from
// .Values, as in .item.name or index $map "name".
func (x nameIndex) addAction(action string) {
	if strings.HasPrefix(strings.TrimLeft(action, "- "), "/*") {
		return
	}
	isSpeltOut := false
	for field := range fieldNames(action) {
		isSpeltOut = field.parent != "" && isSpeltOut || field.parent == "Values"
		if isSpeltOut {
			x.add(field)
		} else if !unicode.IsUpper(rune(field.name[0])) { // Helm's built-in objects and their fields are capitalised
			x.add(fieldName{name: field.name})
		}
	}
	if strings.Contains(action, "index ") || strings.Contains(action, "get ") || strings.Contains(action, "dig ") {
		for word := range strings.SplitSeq(action, `"`) {
			if leadingWord(word) == word {
				x.add(fieldName{name: word})
			}
		}
	}
}

// parentName returns the name that comes before the last one when a template of c spells out key.
func parentName(c *chart, key path) string {
	if len(key) == len(c.Prefix)+1 {
		return "Values"
	}
	return key.Parent().Field()
}

// mayName reports whether a template may name key, in full or relative to a dot or a variable.
func (r *review) mayName(key path) bool {
	return slices.ContainsFunc(r.Charts, func(c *chart) bool {
		index := r.names()[c]
		return key.Within(c.Prefix) && (index[parentName(c, key)][key.Field()] != nil || index[""][key.Field()] != nil)
	})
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

func firstQuoted(text string) string {
	_, rest, _ := strings.Cut(text, `"`)
	name, _, _ := strings.Cut(rest, `"`)
	return name
}
