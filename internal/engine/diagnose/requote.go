package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/engine/meaning"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// requotings add the quotes that make a string, or drop those that hide a number.
func requotings(s *symptom, e *explanation) []*repair {
	value, _ := s.Path.Get(s.traced.Object())
	text, isScalar := fieldpath.Text(value)
	// Digits in quotes can be valid base64, of something else.
	if s.Rule != validate.WrongType || !isScalar || s.takesBase64() || len(e.supply.sources) > 0 && e.supply.sources[0].isIndex {
		return nil
	}
	if _, isString := value.(string); isString {
		return withSummary(unquotings(s, e, text), "removing the quotes")
	}
	why := "YAML reads it as a number"
	if _, isBoolean := value.(bool); isBoolean {
		why = "YAML reads it as a boolean"
		if written := s.text(); !hasProperties(written) && !strings.EqualFold(written, text) {
			why = fmt.Sprintf("%s is a boolean in the YAML that Kubernetes reads", written)
		}
	}
	if hasProperties(s.text()) {
		return withSummary(anchoredQuoting(s, e, why), "adding quotes")
	}
	var repairs []*repair
	if !e.supply.printedWhole() {
		repairs = quotings(s.traced, s.span, why)
	}
	for _, r := range repairs {
		// The check of meaning refuses these for 3.10, which Helm has already read as 3.1.
		r.ifValueChanges = "first put the value in quotes where it is set, or Helm changes how it is written; then " +
			strings.TrimPrefix(r.hint, why+"; ")
	}
	if len(e.supply.sources) > 0 && e.supply.sources[0].fit >= identical && !e.supply.sources[0].isName {
		repairs = append(repairs, valueQuotings(s, e, why)...)
	}
	return withSummary(repairs, "adding quotes")
}

// valueQuotings put a value in quotes where it is set.
func valueQuotings(s *symptom, e *explanation, why string) []*repair {
	c := e.supply.sources[0]
	setTo := func(text string) map[string]any {
		return c.key.With(s.traced.Release().Values(), text).(map[string]any)
	}
	written := c.setting.Value
	if written.File == nil {
		return []*repair{{hint: why + "; use --set-string", values: setTo(scalarText(c.value))}}
	}
	spelling := meaning.Unanchored(written.Text())
	if strings.HasPrefix(spelling, `"`) || strings.HasPrefix(spelling, "'") {
		spelling = scalarText(c.value)
	}
	quoted := strconv.Quote(spelling)
	repairs := []*repair{{hint: why + "; put it in quotes", values: setTo(spelling)}}
	if hasProperties(written.Text()) {
		return repairs
	}
	repairs[0].edit = renderer.Edit{Place: written, NewText: quoted}
	if e.origin.File.Downloaded && e.supply.fromOutside() {
		repairs = append(repairs, &repair{
			edit:   renderer.Edit{Place: written, NewText: "'" + quoted + "'"},
			values: setTo(quoted),
			hint:   why + `, and the dependency prints it without quotes; make them a part of the value, as in '"1"'`,
		})
	}
	return repairs
}

func withSummary(repairs []*repair, summary string) []*repair {
	for _, r := range repairs {
		r.summary = summary
	}
	return repairs
}

// hasProperties reports whether the text of a scalar starts with an anchor or a tag.
func hasProperties(text string) bool {
	return strings.HasPrefix(text, "&") || strings.HasPrefix(text, "!")
}

var anchored = regexp.MustCompile(`^&[^\s,\]}]+ +([\w.+-]+)`)

// anchoredQuoting leaves the anchor outside the quotes.
func anchoredQuoting(s *symptom, e *explanation, why string) []*repair {
	found := anchored.FindStringSubmatchIndex(s.text())
	if found == nil || !strings.HasPrefix(e.origin.Text(), s.text()[:found[1]]) {
		return nil
	}
	scalar := renderer.Place{File: e.origin.File, Start: e.origin.Start + found[2], End: e.origin.Start + found[3]}
	return []*repair{{edit: renderer.Edit{Place: scalar, NewText: strconv.Quote(scalar.Text())}, hint: why + "; put it in quotes"}}
}

// quotings put a scalar in quotes, whether it is text, one action, or a mix of both.
func quotings(d *renderer.Document, span renderer.Span, why string) []*repair {
	text, route := d.Text[span.Start:span.End], d.Route(span.Start)
	if strings.HasPrefix(text, `"`) || strings.HasPrefix(text, "'") {
		return escapings(route) // more quotes would become a part of the value
	}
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
			// Within quotes a backslash means something, and so does a comment that follows.
			edit := renderer.Edit{Place: rest, NewText: `"` + rest.Text() + `"`}
			repairs = append(repairs, &repair{edit: edit, yields: text, hint: why + "; put the whole value in quotes"})
		}
	}
	return repairs
}

// escapings are for actions within quotes, which print a quote of their own. They leave the
// quoting to the function quote, which escapes what it is given.
func escapings(route []renderer.Hop) []*repair {
	if len(route) == 0 || route[len(route)-1].Action {
		return nil
	}
	hop := route[len(route)-1]
	written := strings.TrimRight(hop.File.Text[hop.Start:hop.Line().End], " \t")
	inner, closed := strings.CutSuffix(written[min(len(written), 1):], written[:min(len(written), 1)])
	actions, format := gotemplate.Action.FindAllString(inner, -1), gotemplate.Action.ReplaceAllString(strings.ReplaceAll(inner, "%", "%%"), "%v")
	if !closed || len(actions) == 0 || strings.ContainsAny(format, `"'\`) || strings.Contains(strings.Join(actions, ""), "%") {
		return nil
	}
	call := action{"{{ ", "printf " + strconv.Quote(format), " }}"}
	for _, text := range actions {
		call.pipeline += " (" + parseAction(text).pipeline + ")"
	}
	if format == "%v" {
		call.pipeline = parseAction(actions[0]).pipeline
	}
	hop.End = hop.Start + len(written)
	r := rewriting(hop, call.pipe("quote"), "only the function quote escapes what it is given")
	r.message = "invalid YAML: a quote or a backslash in the output breaks the quotes around it"
	return []*repair{r}
}

var quoteCall = regexp.MustCompile(`\s*\|\s*s?quote\b|\bs?quote\s+`)

func unquotings(s *symptom, e *explanation, text string) []*repair {
	unquoted, _, err := yamldoc.Read(text)
	_, isScalar := fieldpath.Text(unquoted)
	if _, staysText := unquoted.(string); err != nil || !isScalar || staysText {
		return nil
	}
	const why = "the quotes make it a string"
	var repairs []*repair
	if written := e.origin.Text(); written == s.text() && !hasProperties(written) {
		repairs = append(repairs, &repair{edit: renderer.Edit{Place: e.origin.Place, NewText: text}, hint: why + "; remove them"})
	} else if quoteCall.MatchString(written) {
		replacement := quoteCall.ReplaceAllString(written, "")
		repairs = append(repairs, &repair{edit: renderer.Edit{Place: e.origin.Place, NewText: replacement}, hint: why + "; write " + replacement})
	} else if wrapped := quotedAction.FindStringSubmatch(e.origin.File.Text[e.origin.Start:]); wrapped != nil {
		place := renderer.Place{File: e.origin.File, Start: e.origin.Start, End: e.origin.Start + len(wrapped[0])}
		repairs = append(repairs, &repair{edit: renderer.Edit{Place: place, NewText: wrapped[1]}, hint: why + "; write " + wrapped[1]})
	}
	if len(e.supply.sources) > 0 && e.supply.sources[0].setting.Value.File != nil && !hasProperties(e.supply.sources[0].setting.Value.Text()) {
		c := e.supply.sources[0]
		repairs = append(repairs, &repair{
			edit: renderer.Edit{Place: c.setting.Value, NewText: text}, hint: why + "; remove them",
			values: c.key.With(s.traced.Release().Values(), unquoted).(map[string]any),
		})
	}
	otherValue := "without the quotes YAML would read another value; write the one that you mean"
	if meaning.IsFileMode(s.Path) {
		otherValue = "write the mode with a leading zero and no quotes, as in 0644; without the zero it is decimal"
		e.hint = otherValue // which also holds if the decimal number is no valid mode
	}
	for _, r := range repairs {
		r.ifValueChanges = otherValue
	}
	return repairs
}

var quotedAction = regexp.MustCompile(`^["'](\{\{[^\n]*?\}\})["']`)
