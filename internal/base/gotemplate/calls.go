package gotemplate

import (
	"iter"
	"regexp"
	"slices"
	"strings"
)

// Calls are the ways in which a text runs other template text.
type Calls struct {
	Tpl bool
	// Helpers holds "" for a name that is computed.
	Helpers []string
}

var call = regexp.MustCompile(`[{(|\s](tpl|include|template)[\s()}]\s*(?:["\x60]([^"\x60]*))?`)

// CallsIn also reads a text that does not parse, as one piece of a larger template may not.
func CallsIn(text string) (calls Calls) {
	if !strings.Contains(text, "{{") || !strings.Contains(text, "tpl") && !strings.Contains(text, "include") && !strings.Contains(text, "template") {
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

// ReachesTpl returns a test of whether a text may call tpl, itself or through the helpers
// that the templates define. It parses only the files that define a helper on the way.
func ReachesTpl(templates iter.Seq[*Template]) func(text string) bool {
	known := map[string]Calls{"": {Tpl: true}}
	callsOf := func(helper string) Calls {
		calls, found := known[helper]
		if found {
			return calls
		}
		var bodies strings.Builder
		for t := range templates {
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
