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
	"helm-validate/internal/rerender"
	"helm-validate/renderer"
)

// suspectFalseTexts returns the keys that hold the text "false", and may be tested.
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

// booleanFunctions give true or false, which an action prints as a word.
var booleanFunctions = strings.Fields("not empty eq ne and or has hasKey contains hasPrefix hasSuffix gt ge lt le semverCompare kindIs typeIs")

// mayBeFalse judges a pipeline of a helper by the function that makes its result.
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

// suspectsHelper reports whether a helper that may print false is included in a condition.
func (r *review) suspectsHelper() bool {
	tested := r.testedHelpers()
	var doubtful []string // variables
	for _, passOn := range []bool{true, false} {
		for _, a := range r.actions() {
			if !tested[a.define] || a.isCondition() {
				continue
			}
			isCall := strings.HasPrefix(a.text, "include ") || strings.HasPrefix(a.text, "template ")
			variable, pipeline, assigns := strings.Cut(a.text, "= ")
			switch {
			case passOn:
				if isCall && firstQuoted(a.text) != "" {
					tested[firstQuoted(a.text)] = true
				}
			case a.plain:
				if a.text == "false" {
					return true
				}
			case assigns && strings.HasPrefix(variable, "$"):
				if a.text = pipeline; r.mayBeFalse(a) {
					doubtful = append(doubtful, a.define+strings.TrimRight(variable, " :"))
				}
			case r.mayBeFalse(a), slices.Contains(doubtful, a.define+a.text):
				return true
			}
		}
	}
	return false
}

// testedHelpers returns those whose output is a condition as it is, or in a variable.
func (r *review) testedHelpers() map[string]bool {
	tested, variables := map[string]bool{}, map[string]string{}
	for _, a := range r.actions() {
		if !a.isCondition() {
			if variable, call, declares := strings.Cut(a.text, " := "); declares {
				if delete(variables, variable); strings.HasPrefix(strings.TrimPrefix(call, "("), "include ") {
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

// isCompared takes the text of a condition before an operand, and from there on.
func isCompared(before, rest string) bool {
	operand, _, _ := strings.Cut(rest, ")")
	before = strings.TrimRight(before, "( ")
	return slices.ContainsFunc([]string{" eq", "(eq", " ne", "(ne", "empty", `"`}, func(end string) bool { return strings.HasSuffix(before, end) }) ||
		strings.Contains(operand, "| eq") || strings.Contains(operand, "| ne")
}

func falseTexts(at *probe.Point, arguments []any) []loss {
	if at.Function == probe.Condition && isFalseText(arguments[0]) && !printsOperand(at) {
		return []loss{{at: at, kind: falseText}}
	}
	return nil
}

var dot = regexp.MustCompile(`[\s{(]\.[\s})]`)

// printsOperand recognises a test of whether there is something to print, or to compare.
func printsOperand(at *probe.Point) bool {
	branch := gotemplate.Branch(at.Site.Node)
	body := branch.List.String()
	if branch.ElseList != nil {
		body += branch.ElseList.String()
	}
	for _, variable := range branch.Pipe.Decl {
		if strings.Contains(body, variable.String()) {
			return true
		}
	}
	for _, after := range strings.Split(body, at.Arguments[0])[1:] {
		if leadingChain(after) == "" {
			return true
		}
	}
	return branch.NodeType == parse.NodeWith && dot.MatchString(body)
}

func (r *review) reportFalseTexts(seen observation, suspects []renderer.Setting) {
	ofValues := map[loss]bool{}
	for _, setting := range suspects {
		for _, l := range r.lossesOf(seen, falseText, setting.Key, false) {
			if ofValues[l] = true; !r.matters(l.at) {
				continue
			}
			w := r.falseTextIn(setting, fmt.Sprintf(`%s is the text "false", which a condition takes for true`, setting.Key))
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
				message: fmt.Sprintf(`the helper %s prints the text "false", which this condition takes for true`, helper),
				hint:    fmt.Sprintf(`compare it, as in eq (include %q .) "true", or let the helper print nothing`, helper),
			})
		}
	}
}

// falseTextIn blames a value, and offers to make a boolean of it.
func (r *review) falseTextIn(setting renderer.Setting, message string) warning {
	word := strings.ToLower(strings.TrimSpace(fmt.Sprint(r.value(setting.Key))))
	w := warning{rule: rule.TextAsCondition, setting: setting, message: message, hint: "write " + word + " without quotes", evident: true}
	if setting.Flag != "" {
		w.hint = "give it with --set, which makes a boolean of it"
		return w
	}
	if setting.Value.File == nil || len(setting.Value.Text()) != len(word)+len(`""`) || !r.sound(r.try(setting.Key, word == "true")) {
		return w
	}
	// What the condition decides is meant to change. A field that takes the text must keep it.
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

// includedBy returns the helper whose output an operand is, itself or as a variable, or "".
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

// matters reports whether the output would differ if a condition took "false" for false.
func (r *review) matters(condition *probe.Point) bool {
	if !r.spend() || r.control() == nil {
		return false
	}
	documents, err := rerender.Probe(r.Release, &r.probes, func(at *probe.Point, arguments []any) any {
		if last := arguments[len(arguments)-1]; at != condition || !isFalseText(last) {
			return last
		}
		return ""
	})
	return err == nil && len(r.changesIn(append(r.Release.CRDs(), documents...))) > 0
}
