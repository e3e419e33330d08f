package pitfall

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"text/template/parse"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/template/probe"
	"helm-validate/internal/rerender"
)

// checkTruncation warns about a value that is printed without quotes, so that YAML reads a part of it as a comment,
// an anchor or a tag.
func (r *review) checkTruncation() {
	for _, setting := range r.settings(keysWhere(r.values, func(_ path, value any) bool {
		text := fieldpath.As[string](value)
		isRisky := text != "" && (strings.ContainsAny(text[:1], "#&!") || strings.Contains(text, " #"))
		return isRisky && !strings.Contains(text, "\n") && r.outputHas(text)
	})) {
		text := fieldpath.As[string](r.value(setting.Key))
		isQuoted := r.outputHas(`"`+text+`"`) || r.outputHas("'"+text+"'")
		if isQuoted && !r.outputHas(" "+text+"\n") {
			continue
		}
		t := r.try(setting.Key, marker)
		for _, c := range t.changes {
			before, isScalar := fieldpath.Text(c.before)
			after := fieldpath.As[string](c.after)
			isCut := (isScalar || c.before == nil) && len(before) < len(strings.Replace(after, marker, text, 1))
			if !isCut || !strings.Contains(after, marker) || !strings.Contains(c.document.Text, text) {
				continue
			}
			r.warn(warning{
				rule: rule.TruncatedValue, setting: setting, field: c.field, templateAtFault: true,
				origin:  field{c.document.Among(t.Documents), c.path}.origin(marker, 0),
				message: setting.Key.String() + " is printed without quotes, so YAML drops all or part of it",
				hint:    "add | quote, because YAML gives #, & and ! a meaning",
			})
		}
	}
}

// helmAction matches an action that is written for Helm, and not for an alert, a dashboard or Vault.
var helmAction = regexp.MustCompile(`\{\{[^{}]*?(\.(Release|Values|Chart|Capabilities)\.[A-Za-z]+|include ")`)

// checkUnrenderedTemplates warns about a value whose Helm template is installed as it is written.
func (r *review) checkUnrenderedTemplates() {
	actionIn := func(value any) string {
		if text := fieldpath.As[string](value); strings.Contains(text, "{{") {
			return strings.TrimSuffix(helmAction.FindString(text), `"`) // the output may escape the quote
		}
		return ""
	}
	for _, setting := range r.settings(keysWhere(r.values, func(_ path, value any) bool {
		action := actionIn(value)
		return action != "" && r.outputHas(action)
	})) {
		action := actionIn(r.value(setting.Key))
		for _, c := range r.try(setting.Key, marker).changes {
			// An object may hold the values of another chart, which renders them later.
			isForAnotherChart := strings.Contains(strings.ToLower(c.path.String()), "values")
			if !isForAnotherChart && strings.Contains(fieldpath.As[string](c.before), action) {
				r.warn(warning{
					rule: rule.UnrenderedTemplate, setting: setting, field: c.field, origin: c.origin("{{", 0),
					message: setting.Key.String() + " contains a Helm template, which is installed as it is written",
					hint:    "the chart does not pass this value to tpl; write the final text",
				})
			}
		}
	}
}

// builtInFields lists the keys of the built-in objects that are maps. Reading any other key of such an object prints
// nothing and does not fail.
var builtInFields = map[string][]string{
	"Release":  {"Name", "Namespace", "Service", "Revision", "IsInstall", "IsUpgrade"},
	"Template": {"Name", "BasePath"},
}

// checkBuiltInFields warns about a field that .Release or .Template does not have.
func (r *review) checkBuiltInFields() {
	for _, w := range r.unknownFields() {
		r.warn(w)
	}
}

// findUnknownFields returns the warnings of checkBuiltInFields.
func (r *review) findUnknownFields() (warnings []warning) {
	for _, object := range slices.Sorted(maps.Keys(builtInFields)) {
		fields, prefix := builtInFields[object], "."+object+"."
		for a := range r.actionsWith(prefix) {
			for word := range a.words {
				before, name, found := strings.Cut(word, prefix)
				name, _, _ = strings.Cut(name, ".")
				isOther := quotedLength(word) > 0 || strings.Contains(before, ".Values")
				isLinted := name == "Time" // Helm's own lint rule reports this field of Helm 2
				if !found || isOther || isLinted || slices.Contains(fields, name) || r.mayAddKey(name) {
					continue
				}
				w := warning{
					rule: rule.EmptyReference, origin: r.originOf(a.site()),
					message: fmt.Sprintf(".%s has no field %s, so it is always empty", object, name),
					hint:    "its fields are " + strings.Join(fields, ", "),
				}
				if meant := spelling.Nearest(name, slices.Values(fields)); meant != "" {
					w.hint = "did you mean " + prefix + meant + "?"
				}
				warnings = append(warnings, w)
			}
		}
	}
	return warnings
}

// mayAddKey reports whether a template may add a key with this name to a built-in object, with set or dict.
func (r *review) mayAddKey(name string) bool {
	for a := range r.actionsWith(strconv.Quote(name)) {
		if a.has(".Release", "$.Release", `"Release"`, ".Template", "$.Template", `"Template"`) {
			return true
		}
	}
	return false
}

// fileNames returns the names that .Files has, in any chart of the release.
func (r *review) fileNames() (names []string) {
	for _, c := range r.Charts {
		for name := range c.Files {
			if !strings.HasPrefix(name, "templates/") && name != "values.yaml" && name != "Chart.yaml" {
				names = append(names, name)
			}
		}
	}
	return names
}

// suspectsMissingFiles reports whether a call of .Files.Get names a file that is not there, or computes a name. A
// template that calls .Files.Glob is assumed to take its names from that call.
func (r *review) suspectsMissingFiles() bool {
	names := sync.OnceValue(r.fileNames)
	for a := range r.actionsWith(probe.GetFile) {
		for _, name := range slices.Concat(a.firstArguments(probe.GetFile), a.firstArguments(probe.GetFile+"Bytes")) {
			isGlobbed := name == "" && strings.Contains(a.template.Text, "Files.Glob")
			if !isGlobbed && !slices.Contains(names(), name) {
				return true
			}
		}
	}
	return false
}

// checkMissingFiles warns about an action that prints a file that the chart does not have.
func (r *review) checkMissingFiles() {
	if !r.missingFiles() || !r.spend() {
		return
	}
	names := r.fileNames()
	reported := map[*probe.Point]bool{}
	// Ignore the error, because a failing template has its own finding.
	_, _ = rerender.Probe(r.Release, &r.probes, func(at *probe.Point, arguments []any) any {
		name := fieldpath.As[string](arguments[0])
		if at.Function == probe.GetFile && name != "" && !reported[at] && !slices.Contains(names, name) {
			reported[at] = true
			r.reportMissingFile(at, name, names)
		}
		return arguments[len(arguments)-1]
	})
}

func (r *review) reportMissingFile(at *probe.Point, name string, names []string) {
	action, isAction := at.Site.Node.(*parse.ActionNode)
	isFallback := func(word parse.Node) bool { return word.String() == "default" || word.String() == "coalesce" }
	meant := spelling.Nearest(name, slices.Values(names))
	// A template that tests the text, or keeps it for later, may expect the file to be absent.
	isPrinted := isAction && action.Pipe.Decl == nil && !slices.ContainsFunc(gotemplate.Words(action), isFallback)
	if !isPrinted || hashes(action.String()) { // checkChecksums reports the checksum of a missing file
		return
	}
	w := warning{
		rule: rule.EmptyReference, origin: r.originOf(at.Site),
		message: "the chart has no file with this name, so .Files.Get returns an empty text",
		hint:    ".Files has nothing outside the chart, in templates/ or listed in .helmignore",
	}
	given := r.settings(keysWhere(r.Given, func(_ path, value any) bool { return value == name }))
	// A computed name comes from the values, and may be secret.
	if strings.HasPrefix(at.Arguments[0], `"`) {
		w.message = fmt.Sprintf("the chart has no file %s, so .Files.Get returns an empty text", name)
	} else if len(given) == 1 {
		w.setting = given[0]
	}
	if meant != "" {
		w.hint = "did you mean " + meant + "?"
	}
	r.warn(w)
}
