package pitfall

import (
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/once"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/yamldoc"
)

// checkTruncation warns about a value that is printed without quotes, so that YAML reads a part of it as a comment,
// an anchor or a tag.
func (r *review) checkTruncation() {
	for _, setting := range r.settings(keysWhere(r.values, func(key path, value any) bool {
		text := fieldpath.As[string](value)
		if keptUnquoted(text) == text || strings.Contains(text, "\n") {
			return false
		} else if !r.outputHas(text) {
			return r.isGiven(key) // fromYaml may have cut the text already
		}
		isQuoted := r.outputHas(`"`+text+`"`) || r.outputHas("'"+text+"'")
		return !isQuoted || r.outputHas(" "+text+"\n")
	})) {
		t := r.try(setting.Key, marker)
		for _, c := range t.changes {
			if cuts(c, fieldpath.As[string](r.value(setting.Key))) {
				r.warn(warning{
					rule: rule.TruncatedValue, setting: setting, field: c.field, templateAtFault: true,
					origin:  field{c.document.Among(t.Documents), c.path}.origin(marker, 0),
					message: setting.Key.String() + " is printed without quotes, so YAML drops all or part of it",
					hint:    "add | quote, because YAML gives #, & and ! a meaning",
				})
			}
		}
	}
}

// keptUnquoted returns what YAML keeps of a text that is not in quotes.
func keptUnquoted(text string) string {
	if strings.HasPrefix(text, "&") || strings.HasPrefix(text, "!") {
		_, text, _ = strings.Cut(text, " ")
	}
	for i := range len(text) {
		if text[i] == '#' && (i == 0 || text[i-1] == ' ' || text[i-1] == '\t') {
			return strings.TrimSpace(text[:i])
		}
	}
	return text
}

// cuts reports whether YAML has dropped a part of text from a field. c.before is the field as it is
// rendered, and c.after is the field with the marker in place of text. If the field holds a YAML file,
// cuts looks at the fields of that file.
func cuts(c change, text string) bool {
	changes := []fieldpath.Change{{Before: c.before, After: c.after}}
	if yamldoc.IsFileName(c.path.Field()) {
		before, _, errBefore := yamldoc.Read(fieldpath.As[string](c.before))
		after, _, errAfter := yamldoc.Read(fieldpath.As[string](c.after))
		if errBefore == nil && errAfter == nil {
			changes = fieldpath.Diff(before, after, nil)
		}
	}
	return slices.ContainsFunc(changes, func(c fieldpath.Change) bool {
		after := fieldpath.As[string](c.After)
		whole := strings.Replace(after, marker, text, 1)
		kept, found := keptUnquoted(whole), fieldpath.String(c.Before)
		asRead, _, _ := yamldoc.Read(kept) // what is left may be a number or a boolean; it is nil if it is not YAML
		return whole != after && kept != whole && (found == kept || found == fieldpath.String(asRead))
	})
}

var helmObject = regexp.MustCompile(`\.(Release|Values|Chart|Capabilities)\.[A-Za-z]+`)

// helmWord returns a word, such as .Release.Name or the name of a helper, that shows that a value holds a template for
// Helm, and not one for an alert, a dashboard or Vault. It returns "" if there is no such word.
func (r *review) helmWord(value any) string {
	text := fieldpath.As[string](value)
	if !strings.Contains(text, "{{") {
		return ""
	}
	for a := range actionsOf(gotemplate.New("", text)) {
		if word := helmObject.FindString(a.text); word != "" {
			return word
		}
		for _, name := range a.firstArguments("include", "template") {
			if name != "" && (a.has("include") || r.helperFiles()[name] != nil) {
				return name
			}
		}
	}
	return ""
}

// checkUnrenderedTemplates warns about a value whose Helm template is installed as it is written.
func (r *review) checkUnrenderedTemplates() {
	isUnrendered := func(at path, text string) bool {
		// An object may hold the values of another chart, which renders them later.
		return !strings.Contains(strings.ToLower(at.String()), "values") && r.helmWord(text) != ""
	}
	var inOutput once.PerKey[string, bool]
	for _, setting := range r.settings(keysWhere(r.values, func(_ path, value any) bool {
		word := r.helmWord(value)
		return word != "" && inOutput.Get(word, func() bool { return r.outputFieldHas(word, isUnrendered) })
	})) {
		word := r.helmWord(r.value(setting.Key))
		for _, c := range r.try(setting.Key, marker).changes {
			if text := fieldpath.As[string](c.before); strings.Contains(text, word) && isUnrendered(c.path, text) {
				r.warn(warning{
					rule: rule.UnrenderedTemplate, setting: setting, field: c.field, origin: c.origin("{{", 0),
					message: setting.Key.String() + " contains a Helm template, which is installed as it is written",
					hint:    "the chart does not pass this value to tpl; write the final text",
				})
			}
		}
	}
}
