package gotemplate

import (
	"regexp"
	"slices"
	"strings"
)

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
