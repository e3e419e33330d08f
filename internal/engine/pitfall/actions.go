package pitfall

import (
	"iter"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
)

// An action is the text between {{ and }}, or a piece of plain text inside a define. Actions are only used to pick
// suspects, so they are found by searching the text: parsing would slow a clean chart by a tenth.
type action struct {
	text  string
	plain bool
	chart *chart
	// file is the number of the template file, and define names the last helper that started in it.
	file   int
	define string
}

// scanActions returns the actions in the templates of all enabled charts.
func (r *review) scanActions() []action {
	size := 0
	for _, c := range r.Charts {
		for _, t := range c.Templates {
			if c.Enabled {
				size += strings.Count(t.Text, "{{")
			}
		}
	}
	actions, file := make([]action, 0, size+size/4), 0
	for _, c := range r.Charts {
		for _, t := range c.Templates {
			file++
			for rest, define := t.Text, ""; rest != "" && c.Enabled; {
				var plain, text string
				plain, rest, _ = strings.Cut(rest, "{{")
				plain = strings.TrimSpace(plain)
				if define != "" && plain != "" {
					actions = append(actions, action{plain, true, c, file, define})
				}
				rest = strings.TrimLeft(rest, "- ")
				if strings.HasPrefix(rest, "/*") {
					_, rest, _ = strings.Cut(rest, "*/")
					_, rest, _ = strings.Cut(rest, "}}")
					continue
				}
				text, rest, _ = strings.Cut(rest, "}}")
				switch text = strings.TrimRight(text, "- \n"); {
				case strings.HasPrefix(text, "define "):
					define = firstQuoted(text)
				case text != "end" && text != "":
					actions = append(actions, action{text, false, c, file, define})
				}
			}
		}
	}
	return actions
}

// anyAction reports whether some action contains all of the words.
func (r *review) anyAction(words ...string) bool {
	return slices.ContainsFunc(r.actions(), func(a action) bool {
		lacks := func(word string) bool { return !strings.Contains(a.text, word) }
		return !a.plain && !slices.ContainsFunc(words, lacks)
	})
}

func (a action) isCondition() bool {
	text := strings.TrimPrefix(a.text, "else ")
	return !a.plain && (strings.HasPrefix(text, "if ") || strings.HasPrefix(text, "with "))
}

// chains yields the dotted names that follow each .Values in the action, such as image.tag.
func (a action) chains() iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest, found := a.text, !a.plain; found; {
			if _, rest, found = strings.Cut(rest, "Values."); found && !yield(leadingChain(rest)) {
				return
			}
		}
	}
}

// key returns the path that a chain has in the top chart's values.
func (a action) key(chain string) path {
	return a.chart.Prefix.Join(fieldpath.New(strings.Split(chain, ".")...))
}

// leadingChain returns the dotted names at the start of text.
func leadingChain(text string) string {
	for i := range len(text) {
		if !isWordByte(text[i]) && text[i] != '.' {
			return text[:i]
		}
	}
	return text
}

func isWordByte(b byte) bool {
	return b == '_' || '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}

func firstQuoted(text string) string {
	_, rest, _ := strings.Cut(text, `"`)
	name, _, _ := strings.Cut(rest, `"`)
	return name
}
