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
	meant, hint := s.Suggestion, cmp.Or(s.Hint, "write "+s.Suggestion)
	if meant == "" && s.Rule == validate.UnknownField && s.Known == validate.Nowhere && e.supply.printedWhole() {
		// The field that was meant may be there too, from the chart's defaults.
		siblings, _ := s.Path.Parent().Get(s.traced.Object())
		others := maps.Clone(fieldpath.As[map[string]any](siblings))
		delete(others, s.Path.Field())
		meant = spelling.Nearest(s.Path.Field(), maps.Keys(others))
		hint = "did you mean " + strconv.Quote(meant) + "?"
	}
	if meant == "" {
		return nil
	} else if e.origin.Text() == s.text() && !hasProperties(s.text()) {
		return []*repair{{edit: renderer.Edit{Place: e.origin.Place, NewText: likeQuoted(s.text(), meant)}, hint: hint, ours: true}}
	} else if len(e.supply.sources) == 0 || e.supply.sources[0].fit < identical {
		return nil
	}
	c, values := e.supply.sources[0], s.traced.Release().Values()
	r, written := &repair{hint: hint, ours: true, changes: 1}, c.setting.Value
	if s.AtKey && (c.isName || c.fit >= nested) {
		key := c.key.Parent().Child(meant)
		standard, _ := key.Get(values)
		written, r.changes, r.values = c.setting.Name, 2, key.With(c.key.Without(values), laidOver(standard, c.value)).(map[string]any)
	} else {
		r.values = c.key.With(values, meant).(map[string]any)
	}
	if written.File != nil && !hasProperties(written.Text()) {
		r.edit = renderer.Edit{Place: written, NewText: likeQuoted(written.Text(), meant)}
	}
	return []*repair{r}
}

// laidOver merges two values as Helm does.
func laidOver(under, over any) any {
	fields, isMap := over.(map[string]any)
	if _, underMap := under.(map[string]any); !isMap || !underMap {
		return over
	}
	merged := maps.Clone(fieldpath.As[map[string]any](under))
	for key, value := range fields {
		merged[key] = laidOver(merged[key], value)
	}
	return merged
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
	return []*repair{{edit: renderer.Edit{Place: line, NewText: "---" + newlineOf(line.File)}, hint: s.Hint}}
}

func newlineOf(file *renderer.File) string {
	if strings.Contains(file.Text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}
