package pitfall

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/template/probe"
	"helm-validate/internal/engine/meaning"
	"helm-validate/renderer"
)

// suspectFalseTexts returns the keys that hold the string "false" and may be used in a condition.
func (r *review) suspectFalseTexts() []path {
	keys := keysWhere(r.values, func(_ path, value any) bool { return isFalseText(value) })
	inConditions := map[string]bool{}
	for _, a := range r.actions() {
		if len(keys) > 0 && a.isCondition() {
			for chain := range a.chains() {
				inConditions[a.key(chain).String()] = true
			}
		}
	}
	return slices.DeleteFunc(keys, func(key path) bool {
		_, given := key.Get(r.Given)
		return !inConditions[key.String()] && (!given || !r.hasRole(key, flow.Tested))
	})
}

// booleanFunctions return a boolean, which an action prints as the string "true" or "false".
var booleanFunctions = strings.Fields(
	"not empty eq ne and or has hasKey contains hasPrefix hasSuffix gt ge lt le semverCompare kindIs typeIs")

// mayBeFalse reports whether an action may print "false", judging by the last function of its pipeline.
func (r *review) mayBeFalse(a action) bool {
	text := a.text
	for _, conversion := range []string{"| toString", "| toYaml", "| toJson", "| trim", "| lower"} {
		text = strings.TrimSpace(strings.TrimSuffix(text, conversion))
	}
	last := strings.TrimLeft(text[strings.LastIndex(text, "|")+1:], " (")
	word, _, _ := strings.Cut(last, " ")
	switch {
	case slices.Contains(booleanFunctions, word), strings.HasSuffix(word, "APIVersions.Has"):
		return true
	case word == "printf" && len(firstQuoted(last)) > len("false"):
		return false
	case word == last, slices.Contains([]string{"print", "printf", "default", "coalesce", "toString", "dig"}, word):
		for chain := range a.chains() {
			if value := r.value(a.key(chain)); value == false || isFalseText(value) {
				return true
			}
		}
	case word != "ternary":
		return false
	}
	return strings.Contains(text, "false")
}

// suspectsHelper reports whether a condition includes a helper that may print "false".
func (r *review) suspectsHelper() bool {
	tested := r.testedHelpers()
	var doubtful []string // the variables that may hold false
	// The first pass adds the helpers that the tested ones call. The second looks at what they all print.
	for _, firstPass := range []bool{true, false} {
		for _, a := range r.actions() {
			if !tested[a.define] || a.isCondition() {
				continue
			}
			isCall := strings.HasPrefix(a.text, "include ") || strings.HasPrefix(a.text, "template ")
			variable, pipeline, assigns := strings.Cut(a.text, "= ")
			switch {
			case firstPass:
				if isCall && firstQuoted(a.text) != "" {
					tested[firstQuoted(a.text)] = true
				}
			case a.plain:
				if a.text == "false" {
					return true
				}
			case assigns && strings.HasPrefix(variable, "$"):
				a.text = pipeline
				if r.mayBeFalse(a) {
					doubtful = append(doubtful, a.define+strings.TrimRight(variable, " :"))
				}
			case r.mayBeFalse(a), slices.Contains(doubtful, a.define+a.text):
				return true
			}
		}
	}
	return false
}

// testedHelpers returns the helpers whose output is used as a condition, directly or through a variable.
func (r *review) testedHelpers() map[string]bool {
	tested, variables := map[string]bool{}, map[string]string{}
	for _, a := range r.actions() {
		if !a.isCondition() {
			if variable, call, declares := strings.Cut(a.text, " := "); declares {
				delete(variables, variable)
				if strings.HasPrefix(strings.TrimPrefix(call, "("), "include ") {
					variables[variable] = firstQuoted(call)
				}
			}
			continue
		}
		for i := range len(a.text) {
			helper := ""
			if rest := a.text[i:]; rest[0] == '$' {
				helper = variables[rest[:1+len(leadingChain(rest[1:]))]]
			} else if rest[0] == 'i' && strings.HasPrefix(rest, "include ") {
				helper = firstQuoted(rest)
			}
			if helper != "" && !tested[helper] && !isCompared(a.text[:i], a.text[i:]) {
				tested[helper] = true
			}
		}
	}
	return tested
}

// isCompared reports whether an operand is compared with something, rather than tested by itself. before is the
// condition's text up to the operand, and rest is the remainder.
func isCompared(before, rest string) bool {
	operand, _, _ := strings.Cut(rest, ")")
	before = strings.TrimRight(before, "( ")
	endsWith := func(end string) bool { return strings.HasSuffix(before, end) }
	return slices.ContainsFunc([]string{" eq", "(eq", " ne", "(ne", "empty", `"`}, endsWith) ||
		strings.Contains(operand, "| eq") || strings.Contains(operand, "| ne")
}

func falseTexts(at *probe.Point, arguments []any) []loss {
	if at.Function == probe.Condition && isFalseText(arguments[0]) && !printsOperand(at) {
		return []loss{{at: at, kind: falseText}}
	}
	return nil
}

var dot = regexp.MustCompile(`[\s{(]\.[\s})]`)

// printsOperand reports whether a branch uses the operand of its condition. The condition then only tests that
// there is a value, so "false" is rightly true.
func printsOperand(at *probe.Point) bool {
	branch := gotemplate.Branch(at.Site.Node)
	body := branch.List.String()
	if branch.ElseList != nil {
		body += branch.ElseList.String()
	}
	isUsed := func(variable *parse.VariableNode) bool { return strings.Contains(body, variable.String()) }
	endsOperand := func(after string) bool { return leadingChain(after) == "" }
	return slices.ContainsFunc(branch.Pipe.Decl, isUsed) ||
		slices.ContainsFunc(strings.Split(body, at.Arguments[0])[1:], endsOperand) ||
		branch.NodeType == parse.NodeWith && dot.MatchString(body)
}

func (r *review) reportFalseTexts(seen observation, suspects []renderer.Setting) {
	ofValues := map[loss]bool{}
	for _, setting := range suspects {
		for _, l := range r.lossesOf(seen, falseText, setting.Key, false) {
			ofValues[l] = true
			if !r.matters(l.at) {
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
		if helper := includedBy(l.at); helper != "" && r.matters(l.at) {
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
	edit := renderer.Edit{Place: setting.Value, NewText: word}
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
	operand := at.Arguments[0]
	if strings.HasPrefix(operand, "$") {
		before := at.Site.Template.Text[:at.Site.Node.Position()]
		operand = strings.TrimPrefix(before[strings.LastIndex(before, operand+" := ")+1:], operand[1:]+" := ")
	}
	if !strings.HasPrefix(strings.TrimLeft(operand, "( "), `include "`) {
		return ""
	}
	return firstQuoted(operand)
}

// matters reports whether the output would differ if the condition treated "false" as false.
func (r *review) matters(condition *probe.Point) bool {
	testsFalse := func(arguments []any) bool { return isFalseText(arguments[len(arguments)-1]) }
	return len(r.tryBlank(condition, testsFalse)) > 0
}
