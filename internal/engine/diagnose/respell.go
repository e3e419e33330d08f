package diagnose

import (
	"cmp"
	"strconv"
	"strings"

	"helm-validate/renderer"
)

// respellings put the suggested word where the wrong one is written: in the template, or
// in the values.
func respellings(s *symptom, e *explanation) []*repair {
	if s.Suggestion == "" {
		return nil
	}
	hint := cmp.Or(s.Hint, "write "+s.Suggestion)
	if e.origin.Text() == s.text() {
		return []*repair{{edit: renderer.Edit{Place: e.origin.Place, NewText: likeQuoted(s.text(), s.Suggestion)}, hint: hint}}
	}
	if len(e.supply.sources) == 0 || e.supply.sources[0].fit < identical {
		return nil
	}
	c, values := e.supply.sources[0], s.traced.Release().Values()
	r, written := &repair{hint: hint}, c.setting.Value
	if s.AtKey && (c.isName || c.fit >= nested) {
		written, r.values = c.setting.Name, c.key.Parent().Child(s.Suggestion).With(c.key.Without(values), c.value).(map[string]any)
	} else {
		r.values = c.key.With(values, s.Suggestion).(map[string]any)
	}
	if written.File != nil {
		r.edit = renderer.Edit{Place: written, NewText: likeQuoted(written.Text(), s.Suggestion)}
	}
	return []*repair{r}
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
