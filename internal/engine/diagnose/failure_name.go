package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/spelling"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/finding"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
)

// This file explains failures caused by an unknown field, key, helper or function.

// builtIn lists the fields of each of Helm's built-in objects. The key "" lists the objects themselves.
var builtIn = map[string][]string{
	"": {"Values", "Release", "Chart", "Capabilities", "Template", "Files", "Subcharts"},
	"Chart": {
		"Name", "Version", "AppVersion", "APIVersion", "KubeVersion", "Description", "Type", "Home", "Icon",
		"Sources", "Keywords", "Maintainers", "Annotations", "Dependencies", "Deprecated", "IsRoot",
	},
	"Capabilities": {"KubeVersion", "APIVersions", "HelmVersion"},
	"KubeVersion":  {"Version", "GitVersion", "Major", "Minor"},
	"APIVersions":  {"Has"},
	"Files":        {"Get", "GetBytes", "Glob", "Lines", "AsConfig", "AsSecrets"},
}

// builtInObject returns the built-in object that an expression starts with, such as Values for .Values.port, or "".
func builtInObject(expression string) string {
	names := strings.Split(expression, ".")
	if len(names) > 1 && names[0] == "" && slices.Contains(builtIn[""], names[1]) {
		return names[1]
	}
	return ""
}

// explainChangedDot explains a use of .Values or .Release where the dot is not the root context. Like the next two
// functions, it reports whether its explanation applies.
func (d *diagnosis) explainChangedDot(failure *renderer.Failure, f *finding.Finding) bool {
	if builtInObject(failure.Expression) == "" || failure.TplAction != "" || failure.Stack == nil ||
		d.Release.Index.AnalysisFor(failure.Stack).AtRoot(failure.Stack) {
		return false
	}
	f.Message, f.Hint = failure.Expression+" is not found, because the dot is not the root context here", ""
	rooted := "$" + failure.Expression
	g := guess{wholeWord(failure.Expression), rooted, "range and with change the dot; write " + rooted, true}
	if !d.tryGuess(failure, f, g) && len(failure.Origin.Callers) > 0 {
		f.Hint = "the helper needs the root context; pass $ when you include it"
	}
	return true
}

// explainBuiltInTypo explains a misspelt built-in name, such as .values or .Chart.appVersion.
func (d *diagnosis) explainBuiltInTypo(failure *renderer.Failure, f *finding.Finding) bool {
	names, parent := strings.Split(failure.Expression, "."), ""
	for i := 1; i < len(names) && (names[0] == "" || names[0] == "$"); i++ {
		if !slices.Contains(builtIn[parent], names[i]) {
			var certain bool
			names[i], certain = spelling.Suggest(names[i], slices.Values(builtIn[parent]))
			meant := strings.Join(names, ".")
			g := guess{wholeWord(failure.Expression), meant, "did you mean " + meant + "?", certain}
			return names[i] != "" && d.tryGuess(failure, f, g)
		}
		parent = names[i]
	}
	return false
}

// explainMissingParent explains a read of a.b.c in which a or a.b is missing or is not a map.
func (d *diagnosis) explainMissingParent(failure *renderer.Failure, f *finding.Finding) bool {
	for _, read := range inspect.KeysOf(d.Release, failure, failure.Expression) {
		for depth := 1; depth < len(read); depth++ {
			if !isMap(d.value(read[:depth])) && !read[depth].InList {
				d.blameParent(failure, f, read[:depth], read[depth].Key)
				return true
			}
		}
	}
	return false
}

// blameParent explains a read of a child of key, whose value is not a map.
func (d *diagnosis) blameParent(failure *renderer.Failure, f *finding.Finding, key renderer.Path, child string) {
	f.Message = fmt.Sprintf("cannot read %s: the value %s is %s", failure.Expression, key, d.stateOf(key))
	value := d.value(key)
	defaultValue, overridden := inspect.Default(d.Release, key)
	switch {
	case overridden && value == nil && defaultValue != nil:
		f.Hint = "a key with nothing under it is null, which removes the chart's defaults; remove the key, or write {}"
	case value != nil:
		f.Message += ", not a map"
		f.Hint = fmt.Sprintf("make %s a map with the key %s", key, child)
	case d.setter(key) != renderer.Nobody:
		f.Hint = fmt.Sprintf("write %s: {} in the values, or guard this with if", key.Field())
	default:
		f.Hint = fmt.Sprintf("set %s in the values, or guard this with if", key)
		d.offerOtherKey(failure, f, key)
	}
	if atFault := overridden && (value != nil || defaultValue != nil); failure.Key == nil || atFault {
		d.blame(f, key, atFault)
	}
}

// offerOtherKey suggests a subchart's alias, or a key with a similar name, for a key that is not set.
func (d *diagnosis) offerOtherKey(failure *renderer.Failure, f *finding.Finding, key renderer.Path) {
	meant, certain := similarKey(d.value(key.Parent()), key.Field())
	reason := ""
	if aliases := d.Release.Index.Aliases(key); len(aliases) > 0 {
		meant, certain = aliases[0].Field(), true
		reason = fmt.Sprintf("the subchart %s has its values under its alias; ", key.Field())
		f.Hint = reason + "read " + aliases[0].String()
		if len(aliases) > 1 {
			return
		}
	}
	if meant == "" {
		return
	}
	other := key.Parent().Child(meant)
	if reason == "" && d.setter(other) == renderer.User && defaultOf(d.Release, other) == nil { // the user's typo
		f.Hint = fmt.Sprintf("the values have %s; did you mean %s there?", other, key)
		return
	}
	respelt := strings.Replace(failure.Expression, "."+key.Field()+".", "."+meant+".", 1)
	hint := reason + "did you mean " + other.String() + "?"
	d.tryGuess(failure, f, guess{wholeWord(failure.Expression), respelt, hint, certain})
}

var helm4Functions = regexp.MustCompile(`^(mustTo(Yaml|Json|Toml|Duration)|duration[A-Z]\w+)$`)

// explainUnknownName explains a helper or a function that does not exist.
func (d *diagnosis) explainUnknownName(failure *renderer.Failure, f *finding.Finding) {
	name, known, quote := failure.Explanation.Name, gotemplate.Functions(), ""
	switch {
	case failure.Explanation.Class == gotemplate.UnknownHelper:
		f.UnknownHelper, known, quote = true, d.Release.Index.Helpers(), `"`
	case helm4Functions.MatchString(name):
		f.Hint = "only Helm 4 has it; pass --helm-version 4"
		return
	case name == "env" || name == "expandenv":
		f.Hint = "Helm does not let templates read the environment; pass it as a value"
		return
	}
	if meant, certain := spelling.Suggest(name, slices.Values(known)); meant != "" {
		group := quote + `(` + regexp.QuoteMeta(name) + `)` + quote
		call := regexp.MustCompile(`(?:^|[\s({|])` + group + `(?:$|[\s)}|])`)
		d.tryGuess(failure, f, guess{call, meant, fmt.Sprintf("did you mean %q?", meant), certain})
	} else if quote == "" && failure.TplAction != "" {
		f.Hint = "if the {{ }} is meant for another program, write {{`{{ … }}`}}"
	}
}

var (
	hyphenated = regexp.MustCompile(`(\$\w*)?((?:\.\w+)*)\.(\w+(?:-\w+)+)((?:\.[\w-]*\w)*)`)
	tightTrim  = regexp.MustCompile(`\w(-\}\})`)
)

// explainHyphen explains a hyphen that the template parser rejects. For .Values.my-key it suggests index, but only
// if the values have such a key: otherwise the author may have meant a subtraction.
func (d *diagnosis) explainHyphen(failure *renderer.Failure, f *finding.Finding) {
	if d.tryGuess(failure, f, guess{tightTrim, " -}}", "put a space before -}}", true}) {
		return
	}
	for _, action := range gotemplate.Action.FindAllString(d.failingText(failure).text, -1) {
		found := hyphenated.FindStringSubmatch(action)
		if found == nil || strings.Contains(action, ")"+found[0]) {
			continue
		}
		parent := cmp.Or(found[1]+found[2], ".")
		call := fmt.Sprintf(`(index %s "%s")`, parent, strings.ReplaceAll(found[3]+found[4], ".", `" "`))
		for key := range fieldpath.Walk(d.Release.Values()) {
			if len(key) > 0 && key.Field() == found[3] {
				f.Hint = "write " + call
				d.tryGuess(failure, f, guess{wholeWord(found[0]), call, f.Hint, true})
				return
			}
		}
	}
}

var templateKeyword = regexp.MustCompile(`(?:\{\{-?\s*[^\s-][^}]*?)[(|\s](template)\s+"`)

// explainPipedTemplate explains {{ template "a" . | nindent 4 }}, which pipes the dot and not the helper's output.
func (d *diagnosis) explainPipedTemplate(failure *renderer.Failure, f *finding.Finding) bool {
	if !inspect.PipesIntoTemplate(failure) {
		return false
	}
	f.Message = "the output of template cannot be piped, so " + failure.Explanation.Function +
		" gets its argument instead"
	f.Hint = "use include instead of template"
	d.tryGuess(failure, f, guess{regexp.MustCompile(`\{\{-?\s*(template)\s+"[^"]*"[^}]*\|`), "include", f.Hint, true})
	return true
}
