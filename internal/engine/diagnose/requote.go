package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// requotings add the quotes that make a string, or drop those that hide a number.
func requotings(s *symptom, e *explanation) []*repair {
	value, _ := s.Path.Get(s.traced.Object())
	text, isScalar := fieldpath.Text(value)
	if s.Rule != validate.WrongType || !isScalar {
		return nil
	}
	if _, isString := value.(string); isString {
		return unquotings(s, e, text)
	}
	why := "YAML reads it as a number"
	if _, isBoolean := value.(bool); isBoolean {
		why = "YAML reads it as a boolean"
		if written := s.text(); !strings.EqualFold(written, text) {
			why = fmt.Sprintf("%s is a boolean in the YAML that Kubernetes reads", written)
		}
	}
	repairs := quotings(s.traced, s.span, why)
	if len(e.supply.sources) > 0 && e.supply.sources[0].fit >= nested {
		c := e.supply.sources[0]
		r := &repair{hint: why + "; use --set-string", values: c.key.With(s.traced.Release().Values(), text).(map[string]any)}
		if written := c.setting.Value; written.File != nil {
			r.edit, r.hint = renderer.Edit{Place: written, NewText: strconv.Quote(written.Text())}, why+"; put it in quotes in "+written.File.Path
		}
		repairs = []*repair{r}
	}
	return repairs
}

// quotings put a scalar in quotes, whether it is text, one action, or a mix of both.
func quotings(d *renderer.Document, span renderer.Span, why string) []*repair {
	text, route := d.Text[span.Start:span.End], d.Route(span.Start)
	var repairs []*repair
	for _, hop := range slices.Backward(route) {
		rest := renderer.Place{File: hop.File, Start: hop.Start, End: hop.Line().End}
		rest.End = rest.Start + len(strings.TrimRight(rest.Text(), " \t"))
		switch {
		case hop.Action && hop.Offset == 0 && strings.HasPrefix(hop.Printed, text):
			if !startsLine(hop.Place) {
				r := rewriting(hop, parseAction(hop.Text()).pipe("quote"), why)
				r.origin = renderer.Origin{}
				repairs = append(repairs, r)
			}
		case !hop.Action && strings.HasPrefix(rest.Text(), text):
			rest.End = rest.Start + len(text)
			repairs = append(repairs, &repair{edit: renderer.Edit{Place: rest, NewText: strconv.Quote(text)}, hint: why + "; put it in quotes"})
		case !hop.Action || hop.Offset == 0 && rest.End >= hop.End && !startsLine(hop.Place):
			edit := renderer.Edit{Place: rest, NewText: `"` + rest.Text() + `"`}
			repairs = append(repairs, &repair{edit: edit, hint: why + "; put the whole value in quotes"})
		}
	}
	return repairs
}

var quoteCall = regexp.MustCompile(`\s*\|\s*s?quote\b|\bs?quote\s+`)

func unquotings(s *symptom, e *explanation, text string) []*repair {
	var unquoted any
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		unquoted = number
	} else if text == "true" || text == "false" {
		unquoted = text == "true"
	} else {
		return nil
	}
	const why = "the quotes make it a string"
	var repairs []*repair
	if written := e.origin.Text(); written == s.text() {
		repairs = append(repairs, &repair{edit: renderer.Edit{Place: e.origin.Place, NewText: text}, hint: why + "; remove them"})
	} else if quoteCall.MatchString(written) {
		replacement := quoteCall.ReplaceAllString(written, "")
		repairs = append(repairs, &repair{edit: renderer.Edit{Place: e.origin.Place, NewText: replacement}, hint: why + "; write " + replacement})
	} else if wrapped := quotedAction.FindStringSubmatch(e.origin.File.Text[e.origin.Start:]); wrapped != nil {
		place := renderer.Place{File: e.origin.File, Start: e.origin.Start, End: e.origin.Start + len(wrapped[0])}
		repairs = append(repairs, &repair{edit: renderer.Edit{Place: place, NewText: wrapped[1]}, hint: why + "; write " + wrapped[1]})
	}
	if len(e.supply.sources) > 0 && e.supply.sources[0].setting.Value.File != nil {
		c := e.supply.sources[0]
		repairs = append(repairs, &repair{
			edit: renderer.Edit{Place: c.setting.Value, NewText: text}, hint: why + "; remove them in " + c.setting.Value.File.Path,
			values: c.key.With(s.traced.Release().Values(), unquoted).(map[string]any),
		})
	}
	return repairs
}

var quotedAction = regexp.MustCompile(`^["'](\{\{[^\n]*?\}\})["']`)
