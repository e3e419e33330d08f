package diagnose

import (
	"cmp"
	"strconv"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// spellingRepairs replaces a misspelt word with the suggested one, in the template or in the values.
func spellingRepairs(lp *locatedProblem, e *explanation) []*repair {
	meant, certain := lp.Suggestion, lp.Certain
	hint := cmp.Or(lp.Hint, "write "+lp.Suggestion)
	if meant == "" && lp.Rule == validate.UnknownField && lp.Known == validate.Nowhere && e.from.printedWhole() {
		// The correct field may be present too, from the chart's defaults.
		meant, certain = similarKey(valueAt(lp.traced.Object(), lp.Path.Parent()), lp.Path.Field())
		hint = "did you mean " + strconv.Quote(meant) + "?"
	}
	if meant == "" {
		return nil
	}
	r := &repair{hint: hint, suggested: true, summary: "writing " + strconv.Quote(meant)}
	switch {
	case e.origin.Text() == lp.text() && !hasProperties(lp.text()):
		r.edit = renderer.Edit{Place: e.origin.Place, NewText: likeQuoted(lp.text(), meant)}
	case e.from.first().fit >= identical:
		r.respellValue(lp, e.from.sources[0], meant)
	default:
		return nil
	}
	if !certain {
		r.intent = advise
	}
	return []*repair{r}
}

// respellValue makes r correct a key, or a key's value, in the values.
func (r *repair) respellValue(lp *locatedProblem, c source, meant string) {
	values, written := lp.traced.Release().Values(), c.setting.Value
	if lp.AtKey && (c.isName || c.fit >= nested) {
		key := c.key.Parent().Child(meant)
		r.values = key.With(c.key.Without(values), fieldpath.Merge(valueAt(values, key), c.value)).(map[string]any)
		r.intent, written = renameValue, c.setting.Name
	} else {
		r.values = withValue(values, c.key, meant)
	}
	if written.File != nil && !hasProperties(written.Text()) {
		r.edit = renderer.Edit{Place: written, NewText: likeQuoted(written.Text(), meant)}
	}
}

// likeQuoted returns word, in quotes if old has quotes.
func likeQuoted(old, word string) string {
	if isQuoted(old) {
		return strconv.Quote(word)
	}
	return word
}

// separatorRepairs inserts --- before an object that is not separated from the one above it.
func separatorRepairs(lp *locatedProblem) []*repair {
	hop, found := lp.innermostHop(lp.span.Start)
	if !lp.RunsOn || !found {
		return nil
	}
	separator := "---\n"
	if strings.Contains(hop.File.Text, "\r\n") {
		separator = "---\r\n"
	}
	edit := editIn(hop.File, hop.Line().Start, hop.Line().Start, separator)
	return []*repair{{edit: edit, hint: lp.Hint, intent: relayout}}
}
