package diagnose

import (
	"fmt"
	"maps"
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

// This file explains the failures in which a name leads nowhere.

// builtIn holds the fields of Helm's objects, and under "" the objects.
var builtIn = map[string][]string{
	"":             {"Values", "Release", "Chart", "Capabilities", "Template", "Files", "Subcharts"},
	"Chart":        strings.Fields("Name Version AppVersion APIVersion KubeVersion Description Type Home Icon Sources Keywords Maintainers Annotations Dependencies Deprecated IsRoot"),
	"Capabilities": {"KubeVersion", "APIVersions", "HelmVersion"},
	"KubeVersion":  {"Version", "GitVersion", "Major", "Minor"},
	"APIVersions":  {"Has"},
	"Files":        {"Get", "GetBytes", "Glob", "Lines", "AsConfig", "AsSecrets"},
}

// lostRoot explains .Values or .Release where the dot is no longer the root.
func (d *diagnosis) lostRoot(failure *renderer.Failure, f *finding.Finding) bool {
	names := strings.Split(failure.Expression, ".")
	if len(names) < 2 || names[0] != "" || !slices.Contains(builtIn[""], names[1]) || failure.TplAction != "" || !inspect.DotMoved(d.Release, failure) {
		return false
	}
	f.Message, f.Hint = fmt.Sprintf("%s is not found, because the dot is not the root here", failure.Expression), ""
	if !d.offer(failure, f, failure.Expression, "$"+failure.Expression, "range and with move the dot; write $"+failure.Expression) && len(failure.Origin.Callers) > 0 {
		f.Hint = "the helper is given something else than the root; pass it $"
	}
	return true
}

// misspeltBuiltIn explains .values or .Chart.appVersion.
func (d *diagnosis) misspeltBuiltIn(failure *renderer.Failure, f *finding.Finding) bool {
	names, parent := strings.Split(failure.Expression, "."), ""
	for i := 1; i < len(names) && (names[0] == "" || names[0] == "$"); i++ {
		if !slices.Contains(builtIn[parent], names[i]) {
			var certain bool
			names[i], certain = spelling.Suggest(names[i], slices.Values(builtIn[parent]))
			meant := strings.Join(names, ".")
			hint := "did you mean " + meant + "?"
			return names[i] != "" && d.offerGuess(failure, f, wholeWord(failure.Expression), guess{meant, certain}, hint)
		}
		parent = names[i]
	}
	return false
}

// missingParent names the first key on the way to a value that is not there.
func (d *diagnosis) missingParent(failure *renderer.Failure, f *finding.Finding) bool {
	values := d.Release.Values()
	for _, read := range inspect.KeysOf(d.Release, failure, failure.Expression) {
		for depth := 1; depth < len(read); depth++ {
			key := read[:depth]
			value, _ := key.Get(values)
			if _, isMap := value.(map[string]any); isMap || read[depth].InList {
				continue
			}
			f.Message = fmt.Sprintf("cannot read %s: the value %s is %s", failure.Expression, key, d.stateOf(key))
			standard, overridden := inspect.Default(d.Release, key)
			switch {
			case overridden && value == nil && standard != nil:
				f.Hint = "a key with nothing under it is null, which removes the chart's defaults; take it out, or write {}"
			case value != nil:
				f.Message += ", not a map"
				f.Hint = fmt.Sprintf("give %s as a map with the key %s", key, read[depth].Key)
			case d.Release.Setting(key).Setter != renderer.Nobody:
				f.Hint = fmt.Sprintf("write %s: {} in the values, or test for it first", key.Field())
			default:
				f.Hint = fmt.Sprintf("set %s in the values, or test for it first", key)
				d.offerOtherKey(failure, f, key)
			}
			if atFault := overridden && (value != nil || standard != nil); failure.Key == nil || atFault {
				d.blame(f, key, atFault)
			}
			return true
		}
	}
	return false
}

// offerOtherKey tries a subchart's alias, or a key of nearly the same name, for one that is not set.
func (d *diagnosis) offerOtherKey(failure *renderer.Failure, f *finding.Finding, key renderer.Path) {
	siblings, _ := key.Parent().Get(d.Release.Values())
	meant, certain := spelling.Suggest(key.Field(), maps.Keys(fieldpath.As[map[string]any](siblings)))
	reason := ""
	if aliases := d.Release.Index.Aliases(key); len(aliases) > 0 {
		meant, certain = aliases[0].Field(), true
		reason = fmt.Sprintf("the subchart %s has its values under its alias; ", key.Field())
		if f.Hint = reason + "read " + aliases[0].String(); len(aliases) > 1 {
			return
		}
	}
	if meant == "" {
		return
	} else if other := key.Parent().Child(meant); reason == "" && d.Release.Setting(other).Setter == renderer.User {
		if standard, _ := inspect.Default(d.Release, other); standard == nil { // the typo is the user's, and the template is right
			f.Hint = fmt.Sprintf("the values have %s; did you mean %s there?", other, key)
			return
		}
	}
	respelt := strings.Replace(failure.Expression, "."+key.Field()+".", "."+meant+".", 1)
	hint := reason + "did you mean " + key.Parent().Child(meant).String() + "?"
	d.offerGuess(failure, f, wholeWord(failure.Expression), guess{respelt, certain}, hint)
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
		f.Hint = "Helm keeps the environment from templates; pass it as a value"
		return
	}
	if meant, certain := spelling.Suggest(name, slices.Values(known)); meant != "" {
		written := regexp.MustCompile(`(?:^|[\s({|])` + quote + `(` + regexp.QuoteMeta(name) + `)` + quote + `(?:$|[\s)}|])`)
		d.offerGuess(failure, f, written, guess{meant, certain}, fmt.Sprintf("did you mean %q?", meant))
	} else if quote == "" && failure.TplAction != "" {
		f.Hint = "if the {{ }} is meant for another program, write {{`{{ … }}`}}"
	}
}

var (
	hyphenated = regexp.MustCompile(`(\$\w*)?((?:\.\w+)*)\.(\w+(?:-\w+)+)((?:\.[\w-]*\w)*)`)
	tightTrim  = regexp.MustCompile(`\w(-\}\})`)
)

// hyphen reads a key with index, if the values have one of that name. Else it may be a subtraction.
func (d *diagnosis) hyphen(failure *renderer.Failure, f *finding.Finding) {
	if d.offerAt(failure, f, tightTrim, " -}}", "put a space before -}}") {
		return
	}
	for _, action := range gotemplate.Action.FindAllString(d.failingText(failure).text, -1) {
		found := hyphenated.FindStringSubmatch(action)
		if found == nil || strings.Contains(action, ")"+found[0]) {
			continue
		}
		parent := found[1] + found[2]
		if parent == "" {
			parent = "."
		}
		call := fmt.Sprintf(`(index %s "%s")`, parent, strings.ReplaceAll(found[3]+found[4], ".", `" "`))
		for key := range fieldpath.Walk(d.Release.Values()) {
			if len(key) > 0 && key.Field() == found[3] {
				f.Hint = "write " + call
				d.offer(failure, f, found[0], call, f.Hint)
				return
			}
		}
	}
}

var templateKeyword = regexp.MustCompile(`(?:\{\{-?\s*[^\s-][^}]*?)[(|\s](template)\s+"`)

// pipedTemplate explains {{ template "a" . | nindent 4 }}, which pipes the dot.
func (d *diagnosis) pipedTemplate(failure *renderer.Failure, f *finding.Finding) bool {
	if !inspect.PipesIntoTemplate(failure) {
		return false
	}
	f.Message, f.Hint = "the output of template cannot be piped, so "+failure.Explanation.Function+" gets its argument instead", "write include in its place"
	d.offerAt(failure, f, regexp.MustCompile(`\{\{-?\s*(template)\s+"[^"]*"[^}]*\|`), "include", f.Hint)
	return true
}
