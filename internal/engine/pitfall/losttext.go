package pitfall

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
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

// releaseFields are all the keys of .Release. It is a map, so reading any other key prints nothing and does not fail.
var releaseFields = []string{"Name", "Namespace", "Service", "Revision", "IsInstall", "IsUpgrade"}

// checkReleaseFields warns about a field that .Release does not have.
func (r *review) checkReleaseFields() {
	for e := range r.actionsWith(".Release.") {
		for f := range fieldNames(e.text) {
			isLinted := f.name == "Time" // Helm's own lint rule reports this field of Helm 2
			if f.parent == "Release" && !slices.Contains(releaseFields, f.name) && !isLinted {
				r.checkReleaseField(e, f.name)
			}
		}
	}
}

func (r *review) checkReleaseField(e excerpt, name string) {
	site, found := e.site()
	readsIt := func(word parse.Node) bool {
		fields := fieldsOf(word)
		return valuesKey(word) == nil && slices.Equal(fields[max(len(fields)-2, 0):], []string{"Release", name})
	}
	if !found || !slices.ContainsFunc(gotemplate.Words(site.Node), readsIt) || r.anyAction(".Release ", `"`+name+`"`) {
		return // the last test allows for a chart that adds the key with set
	}
	w := warning{
		rule: rule.EmptyReference, origin: r.originOf(site),
		message: ".Release has no field " + name + ", so it is always empty",
		hint:    "its fields are " + strings.Join(releaseFields, ", "),
	}
	if meant := spelling.Nearest(name, slices.Values(releaseFields)); meant != "" {
		w.hint = "did you mean .Release." + meant + "?"
	}
	r.warn(w)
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

// checkMissingFiles warns about an action that prints a file that the chart does not have.
func (r *review) checkMissingFiles() {
	var names []string
	isSuspect := false
	for e := range r.actionsWith("Files.Get") {
		if names == nil {
			names = r.fileNames()
		}
		_, argument, _ := strings.Cut(e.text, "Files.Get")
		if argument = strings.TrimLeft(strings.TrimPrefix(argument, "Bytes"), " "); strings.HasPrefix(argument, `"`) {
			isSuspect = isSuspect || !slices.Contains(names, firstQuoted(argument))
		} else {
			isSuspect = isSuspect || len(r.Given) > 0 // a computed name is suspect only if the user sets values
		}
	}
	if !isSuspect || !r.spend() {
		return
	}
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
