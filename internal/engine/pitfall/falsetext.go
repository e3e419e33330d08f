package pitfall

import (
	"fmt"
	"slices"
	"strings"
	"text/template/parse"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/template/probe"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/engine/meaning"
	"helm-validate/renderer"
)

// suspectFalseTexts returns the keys that hold the string "false" and may be used in a condition.
func (r *review) suspectFalseTexts() []path {
	return keysWhere(r.values, func(key path, value any) bool {
		if !isFalseText(value) {
			return false
		}
		// Skip a chart default that no template names, such as an annotation, or that is the value of a name/value
		// entry, as in env. This avoids the template analysis that mentionsOf needs.
		if !r.isGiven(key) && (!r.mayName(key) || r.nameOf(key) != key.Field()) {
			return false
		}
		return slices.ContainsFunc(r.mentionsOf(key), func(k *flow.Key) bool {
			return k.Has(flow.Tested) || len(k.TestedWhen()) > 0
		})
	})
}

// suspectsHelper reports whether a condition tests the output of a helper that may print "false".
func (r *review) suspectsHelper() bool {
	s := falseSearch{r, map[string]bool{}}
	var probes probe.Set
	testsFalse := func(at *probe.Point) bool { return at.Function == probe.Condition && s.helper(includedBy(at)) }
	checked := map[*gotemplate.Template]bool{}
	for a := range r.actionsWith("include") {
		// A template may keep a helper's output in a variable, and test it later.
		mayTest := strings.Contains(a.text, ":=") || a.has("if", "with", "not")
		if mayTest && !checked[a.template] && slices.ContainsFunc(a.firstArguments("include"), s.helper) {
			checked[a.template] = true
			if slices.ContainsFunc(probes.Points(a.template), testsFalse) {
				return true
			}
		}
	}
	return false
}

// A falseSearch finds out from parse trees which helpers may print "false".
type falseSearch struct {
	*review
	// results records, for each helper and variable that has been looked at, whether it may be false or "false".
	results map[string]bool
}

func (s falseSearch) helper(name string) bool {
	if _, done := s.results[name]; !done && s.helperFiles()[name] != nil {
		s.results[name] = false // a helper may call itself
		if trees, _ := s.helperFiles()[name].Trees(); trees[name] != nil {
			s.results[name] = s.mayBeFalse(name, trees[name].Root)
		}
	}
	return s.results[name]
}

// mayBeFalse reports whether a node of a helper may print, or evaluate to, false or "false".
func (s falseSearch) mayBeFalse(helper string, node parse.Node) bool {
	inner := func(node parse.Node) bool { return s.mayBeFalse(helper, node) }
	switch node := node.(type) {
	case *parse.ListNode:
		return node != nil && slices.ContainsFunc(node.Nodes, inner)
	case *parse.IfNode, *parse.WithNode, *parse.RangeNode:
		return inner(gotemplate.Branch(node).List) || inner(gotemplate.Branch(node).ElseList)
	case *parse.TemplateNode:
		return s.helper(node.Name)
	case *parse.ActionNode:
		if node.Pipe.Decl == nil {
			return inner(node.Pipe)
		}
		variable := helper + node.Pipe.Decl[0].String()
		s.results[variable] = s.results[variable] || inner(node.Pipe)
		return false
	case *parse.PipeNode:
		return s.mayReturnFalse(helper, node.Cmds)
	case *parse.TextNode:
		return isFalseText(string(node.Text))
	case *parse.StringNode:
		return isFalseText(node.Text)
	case *parse.BoolNode:
		return !node.True
	}
	key := valuesKey(node)
	return s.results[helper+node.String()] || key != nil && slices.ContainsFunc(s.Charts, func(c *chart) bool {
		value := s.value(c.Prefix.Join(key))
		return value == false || isFalseText(value)
	})
}

var (
	// booleanFunctions return a boolean, which an action prints as the string "true" or "false".
	booleanFunctions = strings.Fields(
		"not empty eq ne and or has hasKey contains hasPrefix hasSuffix gt ge lt le semverCompare kindIs typeIs")
	// passingFunctions can return one of their arguments, or its text.
	passingFunctions = strings.Fields("toString toYaml toJson trim lower print printf default coalesce dig ternary")
)

// mayReturnFalse is mayBeFalse for the commands of a pipeline.
func (s falseSearch) mayReturnFalse(helper string, commands []*parse.CommandNode) bool {
	if len(commands) == 0 {
		return false
	}
	words, piped := commands[len(commands)-1].Args, commands[:len(commands)-1]
	inner := func(node parse.Node) bool { return s.mayBeFalse(helper, node) }
	switch function := words[0].String(); {
	case slices.Contains(booleanFunctions, function), strings.HasSuffix(function, "APIVersions.Has"):
		return true
	case function == "include" && len(words) > 1:
		return s.helper(unquoted(words[1].String()))
	case function == "ternary":
		return slices.ContainsFunc(words[1:min(len(words), 3)], inner) // the third argument is the test
	case function == "printf" && len(words) > 1 && len(unquoted(words[1].String())) > len("false"):
		return false
	case slices.Contains(passingFunctions, function):
		return slices.ContainsFunc(words[1:], inner) || s.mayReturnFalse(helper, piped)
	}
	return len(words) == 1 && inner(words[0])
}

// falseTexts returns a loss if a condition tests the string "false", and so treats it as true.
func falseTexts(at *probe.Point, arguments []any) []loss {
	if at.Function == probe.Condition && isFalseText(arguments[0]) && !printsOperand(at) {
		return []loss{{at: at, kind: falseText}}
	}
	return nil
}

// printsOperand reports whether a branch uses the operand of its condition. The condition then only tests that there is
// a value, so it is correct that "false" counts as true.
func printsOperand(at *probe.Point) bool {
	branch := gotemplate.Branch(at.Site.Node)
	if branch == nil {
		return false
	}
	body := branch.List.String()
	if branch.ElseList != nil {
		body += branch.ElseList.String()
	}
	var names []string
	for _, variable := range branch.Pipe.Decl {
		names = append(names, variable.String())
	}
	if branch.NodeType == parse.NodeWith {
		names = append(names, ".")
	}
	isOperand := func(word string) bool { return strings.HasSuffix(word, at.Arguments[0]) }
	for a := range actionsOf(gotemplate.New("", body)) {
		repeatsCall := strings.Contains(at.Arguments[0], " ") && strings.Contains(a.text, at.Arguments[0])
		if repeatsCall || a.has(names...) || slices.ContainsFunc(slices.Collect(a.words), isOperand) {
			return true
		}
	}
	return false
}

func (r *review) reportFalseTexts(seen observation, suspects []renderer.Setting) {
	ofValues := map[loss]bool{}
	for _, setting := range suspects {
		for _, l := range r.lossesOf(seen, falseText, setting.Key, false) {
			ofValues[l] = true
			if !r.conditionMatters(l.at) {
				continue
			}
			w := r.falseTextIn(setting, setting.Key.String()+` is the text "false", which a condition treats as true`)
			w.origin = r.originOf(l.at.Site)
			r.warn(w)
		}
	}
	for _, l := range seen.losses {
		if l.kind != falseText || ofValues[l] {
			continue
		}
		if helper := includedBy(l.at); helper != "" && r.conditionMatters(l.at) {
			r.warn(warning{
				rule: rule.TextAsCondition, origin: r.originOf(l.at.Site),
				message: "the helper " + helper + ` prints the text "false", which this condition treats as true`,
				hint:    `compare it, as in eq (include "` + helper + `" .) "true", or let the helper print nothing`,
			})
		}
	}
}

// falseTextIn returns a warning about a string that should be a boolean, with a fix if one is safe.
func (r *review) falseTextIn(setting renderer.Setting, message string) warning {
	word := strings.ToLower(strings.TrimSpace(fmt.Sprint(r.value(setting.Key))))
	w := warning{rule: rule.TextAsCondition, setting: setting, message: message}
	w.hint = "write " + word + " without quotes"
	if setting.Flag != "" {
		w.hint = "pass it with --set, which makes it a boolean"
		return w
	}
	isQuotedWord := setting.Value.File != nil && len(setting.Value.Text()) == len(word)+len(`""`)
	if !isQuotedWord || !r.isNoWorse(r.try(setting.Key, word == "true")) {
		return w
	}
	// Whatever the condition controls is meant to change, but a field that holds the string must stay a string.
	keepsTexts := func(d meaning.Difference) bool { return d.Before != word || d.After != (word == "true") }
	edit := textfile.Edit{Place: setting.Value, NewText: word}
	switch effect := r.meaning.Check(renderer.Change{Edit: &edit}, keepsTexts); {
	case effect == nil:
		w.fix = edit
	case !effect.Unchecked:
		w.hint = "compare it with \"true\" in the template; removing the quotes would " + effect.String()
	}
	return w
}

// includedBy returns the helper whose output a condition tests, directly or through a variable, or "".
func includedBy(at *probe.Point) string {
	words := slices.Collect(action{text: at.Arguments[0]}.words)
	if len(words) == 1 && words[0][0] == '$' {
		for a := range actionsOf(at.Site.Template) {
			variable, value, declares := strings.Cut(a.text, ":=")
			if declares && a.start < int(at.Site.Node.Position()) && (action{text: variable}).has(at.Arguments[0]) {
				words = slices.Collect(action{text: value}.words)
			}
		}
	}
	if len(words) > 1 && words[0] == "include" {
		return unquoted(words[1])
	}
	return ""
}

// conditionMatters reports whether the output would differ if the condition treated "false" as false.
func (r *review) conditionMatters(condition *probe.Point) bool {
	testsFalse := func(arguments []any) bool { return isFalseText(arguments[len(arguments)-1]) }
	return len(r.tryBlank(condition, testsFalse)) > 0
}
