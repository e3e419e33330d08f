package diagnose

import (
	"cmp"
	"maps"
	"strconv"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/spelling"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// respellings put the suggested word where the wrong one is written: in the template, or
// in the values.
func respellings(s *symptom, e *explanation) []*repair {
	meant, certain := s.Suggestion, s.Certain
	hint := cmp.Or(s.Hint, "write "+s.Suggestion)
	if meant == "" && s.Rule == validate.UnknownField && s.Known == validate.Nowhere && e.supply.printedWhole() {
		// The field that was meant may be there too, from the chart's defaults.
		siblings, _ := s.Path.Parent().Get(s.traced.Object())
		meant, certain = spelling.Suggest(s.Path.Field(), maps.Keys(fieldpath.As[map[string]any](siblings)))
		hint = "did you mean " + strconv.Quote(meant) + "?"
	}
	if meant == "" {
		return nil
	}
	r := &repair{hint: hint, ours: true, summary: "writing " + strconv.Quote(meant)}
	switch {
	case e.origin.Text() == s.text() && !hasProperties(s.text()):
		r.edit = renderer.Edit{Place: e.origin.Place, NewText: likeQuoted(s.text(), meant)}
	case len(e.supply.sources) > 0 && e.supply.sources[0].fit >= identical:
		r.respellValue(s, e.supply.sources[0], meant)
	default:
		return nil
	}
	if !certain {
		r.intent = advise
	}
	return []*repair{r}
}

// respellValue makes the repair one of the values: of a key's name, or of its value.
func (r *repair) respellValue(s *symptom, c source, meant string) {
	values, written := s.traced.Release().Values(), c.setting.Value
	if s.AtKey && (c.isName || c.fit >= nested) {
		key := c.key.Parent().Child(meant)
		standard, _ := key.Get(values)
		r.values = key.With(c.key.Without(values), fieldpath.Merge(standard, c.value)).(map[string]any)
		r.intent, written = renameValue, c.setting.Name
	} else {
		r.values = c.key.With(values, meant).(map[string]any)
	}
	if written.File != nil && !hasProperties(written.Text()) {
		r.edit = renderer.Edit{Place: written, NewText: likeQuoted(written.Text(), meant)}
	}
}

func likeQuoted(old, word string) string {
	if strings.HasPrefix(old, `"`) || strings.HasPrefix(old, "'") {
		return strconv.Quote(word)
	}
	return word
}

// separators start a new document where an object runs into the one above it.
func separators(s *symptom) []*repair {
	route := s.traced.Route(s.span.Start)
	if !s.RunsOn || len(route) == 0 {
		return nil
	}
	line := route[len(route)-1].Line()
	line.End = line.Start
	edit := renderer.Edit{Place: line, NewText: "---" + newlineOf(line.File)}
	return []*repair{{edit: edit, hint: s.Hint, intent: relayout}}
}

func newlineOf(file *renderer.File) string {
	if strings.Contains(file.Text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}
