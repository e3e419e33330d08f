package pitfall

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/template/parse"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/template/probe"
	"helm-validate/internal/rerender"
)

// builtInFields lists the keys of the built-in objects that are maps. Reading any other key of such an object prints
// nothing and does not fail.
var builtInFields = map[string][]string{
	"Release":  {"Name", "Namespace", "Service", "Revision", "IsInstall", "IsUpgrade"},
	"Template": {"Name", "BasePath"},
}

// checkBuiltInFields warns about a field that .Release or .Template does not have, in a template or in a value.
func (r *review) checkBuiltInFields() {
	for _, w := range r.unknownFields() {
		r.warn(w)
	}
}

// findUnknownFields returns the warnings that checkBuiltInFields records.
func (r *review) findUnknownFields() (warnings []warning) {
	for _, object := range slices.Sorted(maps.Keys(builtInFields)) {
		for a := range r.actionsWith("." + object + ".") {
			if w, found := r.unknownField(a, object); found {
				w.origin = r.originOf(a.site())
				warnings = append(warnings, w)
			}
		}
	}
	for _, key := range keysWhere(r.values, func(_ path, value any) bool {
		return strings.Contains(fieldpath.As[string](value), ".Release.")
	}) {
		for a := range actionsOf(gotemplate.New("", fieldpath.As[string](r.value(key)))) {
			if w, found := r.unknownField(a, "Release"); found {
				w.setting = r.release.Setting(key)
				warnings = append(warnings, w)
			}
		}
	}
	return warnings
}

// unknownField returns a warning, without its place, if the action reads a field that a built-in object does not have.
func (r *review) unknownField(a action, object string) (_ warning, found bool) {
	fields, prefix := builtInFields[object], "."+object+"."
	for word := range a.words {
		before, name, isRead := strings.Cut(word, prefix)
		name, _, _ = strings.Cut(name, ".")
		isOther := quotedLength(word) > 0 || strings.Contains(before, ".Values")
		isLinted := name == "Time" // Helm's own lint rule reports this field of Helm 2
		if !isRead || isOther || isLinted || slices.Contains(fields, name) || r.mayAddField(object, name) {
			continue
		}
		w := warning{
			rule: rule.EmptyReference, hint: "its fields are " + strings.Join(fields, ", "),
			message: fmt.Sprintf(".%s has no field %s, so it is always empty", object, name),
		}
		if meant := spelling.Nearest(name, slices.Values(fields)); meant != "" {
			w.hint = "did you mean " + prefix + meant + "?"
		}
		return w, true
	}
	return warning{}, false
}

// mayAddField reports whether a template may add a field to a built-in object, with set or dict.
func (r *review) mayAddField(object, name string) bool {
	for a := range r.actionsWith(strconv.Quote(name)) {
		if strings.Contains(a.text, object) && a.has("set", "dict") {
			return true
		}
	}
	return false
}

// filesFor returns the names of the files that a template may read with .Files. A helper reads the files of the chart
// that calls it, so for a helper the result covers every chart.
func (r *review) filesFor(t *gotemplate.Template) (names []string) {
	for _, c := range r.Charts {
		if !t.MayHoldHelpers() && !slices.Contains(c.Templates, t) && !strings.Contains(t.Text, "Subcharts") {
			continue
		}
		for name := range c.Files {
			if !strings.HasPrefix(name, "templates/") && name != "values.yaml" && name != "Chart.yaml" {
				names = append(names, name)
			}
		}
	}
	return names
}

// suspectsMissingFiles reports whether a template reads a file that is not there, or computes a file's name. A template
// that calls .Files.Glob is assumed to take its names from that call.
func (r *review) suspectsMissingFiles() bool {
	for a := range r.actionsWith("Files.") {
		for _, name := range a.firstArguments(probe.FileMethods...) {
			isGlobbed := name == "" && strings.Contains(a.template.Text, "Files.Glob")
			if !isGlobbed && !slices.Contains(r.filesFor(a.template), name) {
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
	reported := map[*probe.Point]bool{}
	// Ignore the error, because a failing template has its own finding.
	_, _ = rerender.Probe(r.Release, &r.probes, func(at *probe.Point, arguments []any) any {
		name := fieldpath.As[string](arguments[0])
		if at.Function == probe.GetFile && name != "" && !reported[at] {
			if names := r.filesFor(at.Site.Template); !slices.Contains(names, name) {
				reported[at] = true
				r.reportMissingFile(at, name, names)
			}
		}
		return arguments[len(arguments)-1]
	})
}

func (r *review) reportMissingFile(at *probe.Point, name string, names []string) {
	node, isAction := at.Site.Node.(*parse.ActionNode)
	isFallback := func(word parse.Node) bool { return word.String() == "default" || word.String() == "coalesce" }
	meant := spelling.Nearest(name, slices.Values(names))
	// A template that tests the text, or keeps it for later, may expect the file to be absent. A name that the template
	// spells out and that is a typo of a file's name is reported even so.
	isLiteral := unquoted(at.Arguments[0]) != ""
	isPrinted := isAction && node.Pipe.Decl == nil && !slices.ContainsFunc(gotemplate.Words(node), isFallback)
	isTypo := isLiteral && meant != "" && spelling.IsTypo(name, meant)
	if !isPrinted && !isTypo || isAction && hashes(node.String()) { // checkChecksums reports a hash of a missing file
		return
	}
	w := warning{
		rule: rule.EmptyReference, origin: r.originOf(at.Site),
		message: "the chart has no file with this name, so .Files.Get returns an empty text",
		hint:    ".Files has nothing outside the chart, in templates/ or listed in .helmignore",
	}
	given := r.settings(keysWhere(r.Given, func(_ path, value any) bool { return value == name }))
	// A computed name comes from the values, and may be secret.
	if isLiteral {
		w.message = fmt.Sprintf("the chart has no file %s, so .Files.Get returns an empty text", name)
	} else if len(given) == 1 {
		w.setting = given[0]
	}
	if meant != "" {
		w.hint = "did you mean " + meant + "?"
	}
	r.warn(w)
}
