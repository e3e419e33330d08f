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

// lostRoot explains a use of .Values or .Release where the dot is not the root context. Like misspeltBuiltIn and
// missingParent, it reports whether its explanation applies.
func (d *diagnosis) lostRoot(failure *renderer.Failure, f *finding.Finding) bool {
	names := strings.Split(failure.Expression, ".")
	isBuiltIn := len(names) > 1 && names[0] == "" && slices.Contains(builtIn[""], names[1])
	if !isBuiltIn || failure.TplAction != "" || !inspect.DotMoved(d.Release, failure) {
		return false
	}
	f.Message, f.Hint = fmt.Sprintf("%s is not found, because the dot is not the root here", failure.Expression), ""
	rooted := "$" + failure.Expression
	g := guess{wholeWord(failure.Expression), rooted, "range and with change the dot; write " + rooted, true}
	if !d.offer(failure, f, g) && len(failure.Origin.Callers) > 0 {
		f.Hint = "the helper is not given the root context; pass it $"
	}
	return true
}

// misspeltBuiltIn explains a misspelt built-in name, such as .values or .Chart.appVersion.
func (d *diagnosis) misspeltBuiltIn(failure *renderer.Failure, f *finding.Finding) bool {
	names, parent := strings.Split(failure.Expression, "."), ""
	for i := 1; i < len(names) && (names[0] == "" || names[0] == "$"); i++ {
		if !slices.Contains(builtIn[parent], names[i]) {
			var certain bool
			names[i], certain = spelling.Suggest(names[i], slices.Values(builtIn[parent]))
			meant := strings.Join(names, ".")
			hint := "did you mean " + meant + "?"
			g := guess{wholeWord(failure.Expression), meant, hint, certain}
			return names[i] != "" && d.offer(failure, f, g)
		}
		parent = names[i]
	}
	return false
}

// missingParent explains a read of a.b.c in which a or a.b is missing or is not a map.
func (d *diagnosis) missingParent(failure *renderer.Failure, f *finding.Finding) bool {
	for _, read := range inspect.KeysOf(d.Release, failure, failure.Expression) {
		for depth := 1; depth < len(read); depth++ {
			key := read[:depth]
			value := d.value(key)
			if _, isMap := value.(map[string]any); isMap || read[depth].InList {
				continue
			}
			f.Message = fmt.Sprintf("cannot read %s: the value %s is %s", failure.Expression, key, d.stateOf(key))
			defaultValue, overridden := inspect.Default(d.Release, key)
			switch {
			case overridden && value == nil && defaultValue != nil:
				f.Hint = "a key with nothing under it is null, which removes the chart's defaults; " +
					"remove the key, or write {}"
			case value != nil:
				f.Message += ", not a map"
				f.Hint = fmt.Sprintf("give %s as a map with the key %s", key, read[depth].Key)
			case d.setter(key) != renderer.Nobody:
				f.Hint = fmt.Sprintf("write %s: {} in the values, or test for it first", key.Field())
			default:
				f.Hint = fmt.Sprintf("set %s in the values, or test for it first", key)
				d.offerOtherKey(failure, f, key)
			}
			if atFault := overridden && (value != nil || defaultValue != nil); failure.Key == nil || atFault {
				d.blame(f, key, atFault)
			}
			return true
		}
	}
	return false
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
	defaultValue, _ := inspect.Default(d.Release, other)
	if reason == "" && d.setter(other) == renderer.User && defaultValue == nil { // the typo is in the user's values
		f.Hint = fmt.Sprintf("the values have %s; did you mean %s there?", other, key)
		return
	}
	respelt := strings.Replace(failure.Expression, "."+key.Field()+".", "."+meant+".", 1)
	hint := reason + "did you mean " + other.String() + "?"
	d.offer(failure, f, guess{wholeWord(failure.Expression), respelt, hint, certain})
}

var helm4Functions = regexp.MustCompile(`^(mustTo(Yaml|Json|Toml|Duration)|duration[A-Z]\w+)$`)

// unknownName explains a helper or a function that does not exist.
func (d *diagnosis) unknownName(failure *renderer.Failure, f *finding.Finding) {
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
		d.offer(failure, f, guess{call, meant, fmt.Sprintf("did you mean %q?", meant), certain})
	} else if quote == "" && failure.TplAction != "" {
		f.Hint = "if the {{ }} is meant for another program, write {{`{{ … }}`}}"
	}
}

var (
	hyphenated = regexp.MustCompile(`(\$\w*)?((?:\.\w+)*)\.(\w+(?:-\w+)+)((?:\.[\w-]*\w)*)`)
	tightTrim  = regexp.MustCompile(`\w(-\}\})`)
)

// hyphen explains a hyphen that the template parser rejects. For .Values.my-key it suggests index, but only if the
// values have such a key: otherwise the author may have meant a subtraction.
func (d *diagnosis) hyphen(failure *renderer.Failure, f *finding.Finding) {
	if d.offer(failure, f, guess{tightTrim, " -}}", "put a space before -}}", true}) {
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
				d.offer(failure, f, guess{wholeWord(found[0]), call, f.Hint, true})
				return
			}
		}
	}
}

var templateKeyword = regexp.MustCompile(`(?:\{\{-?\s*[^\s-][^}]*?)[(|\s](template)\s+"`)

// pipedTemplate explains {{ template "a" . | nindent 4 }}, which pipes the dot and not the helper's output.
func (d *diagnosis) pipedTemplate(failure *renderer.Failure, f *finding.Finding) bool {
	if !inspect.PipesIntoTemplate(failure) {
		return false
	}
	f.Message = "the output of template cannot be piped, so " + failure.Explanation.Function +
		" gets its argument instead"
	f.Hint = "use include instead of template"
	d.offer(failure, f, guess{regexp.MustCompile(`\{\{-?\s*(template)\s+"[^"]*"[^}]*\|`), "include", f.Hint, true})
	return true
}
