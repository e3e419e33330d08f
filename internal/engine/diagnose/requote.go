package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/engine/meaning"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// scalarTypeRepairs adds quotes where a string is needed, or removes them from a number or a boolean.
func scalarTypeRepairs(lp *locatedProblem, e *explanation) []*repair {
	value := lp.value()
	text, isScalar := fieldpath.Text(value)
	// In a base64 field, quoted digits may be valid but would decode to something else.
	if lp.Rule != validate.WrongType || !isScalar || lp.takesBase64() || e.from.first().isIndex {
		return nil
	}
	if _, isString := value.(string); isString {
		return unquoteRepairs(lp, e, text)
	}
	why := "YAML reads it as a number"
	if _, isBoolean := value.(bool); isBoolean {
		why = "YAML reads it as a boolean"
		if written := lp.text(); !hasProperties(written) && !strings.EqualFold(written, text) {
			why = fmt.Sprintf("%s is a boolean in the YAML that Kubernetes reads", written)
		}
	}
	repairs := addQuotesRepairs(lp, e, why)
	for _, r := range repairs {
		r.summary = "adding quotes"
	}
	return repairs
}

// addQuotesRepairs quotes the faulty scalar in the template, or in the values. Each hint starts with why.
func addQuotesRepairs(lp *locatedProblem, e *explanation, why string) (repairs []*repair) {
	if hasProperties(lp.text()) {
		return quoteAnchoredRepairs(lp, e, why)
	}
	if !e.from.printedWhole() {
		repairs = quoteRepairs(lp.traced, lp.span, why)
	}
	for _, r := range repairs {
		// Helm has already read 3.10 as 3.1, so quoting only the action would change the value.
		r.valueChangeHint = "first put the value in quotes where it is set, so that Helm keeps it as written; then " +
			strings.TrimPrefix(r.hint, why+"; ")
	}
	if s := e.from.first(); s.fit >= identical && !s.isName {
		repairs = append(repairs, quoteValueRepairs(lp, e, why)...)
	}
	return repairs
}

// quoteValueRepairs quotes a value where it is set.
func quoteValueRepairs(lp *locatedProblem, e *explanation, why string) []*repair {
	s := e.from.sources[0]
	written := s.setting.Value
	if written.File == nil {
		return []*repair{{hint: why + "; use --set-string", values: lp.valuesWith(s.key, fieldpath.String(s.value))}}
	}
	spelling := meaning.Unanchored(written.Text())
	if isQuoted(spelling) {
		spelling = fieldpath.String(s.value)
	}
	quoted := strconv.Quote(spelling)
	repairs := []*repair{{hint: why + "; put it in quotes", values: lp.valuesWith(s.key, spelling)}}
	if hasProperties(written.Text()) {
		return repairs
	}
	repairs[0].edit = textfile.Edit{Place: written, NewText: quoted}
	if e.origin.File.Downloaded && e.from.setAboveSubchart() {
		repairs = append(repairs, &repair{
			edit:   textfile.Edit{Place: written, NewText: "'" + quoted + "'"},
			values: lp.valuesWith(s.key, quoted),
			hint:   why + `, and the dependency prints it without quotes; include the quotes in the value, as in '"1"'`,
		})
	}
	return repairs
}

// hasProperties reports whether the text of a scalar starts with an anchor or a tag.
func hasProperties(text string) bool {
	return strings.HasPrefix(text, "&") || strings.HasPrefix(text, "!")
}

// anchored matches a scalar with an anchor, such as &port 80. Its group is the scalar.
var anchored = regexp.MustCompile(`^&[^\s,\]}]+ +([\w.+-]+)`)

// quoteAnchoredRepairs quotes a scalar that has an anchor, and leaves the anchor outside the quotes.
func quoteAnchoredRepairs(lp *locatedProblem, e *explanation, why string) []*repair {
	found := anchored.FindStringSubmatchIndex(lp.text())
	if found == nil || !strings.HasPrefix(e.origin.Text(), lp.text()[:found[1]]) {
		return nil
	}
	scalar := e.origin.File.Range(e.origin.Start+found[2], e.origin.Start+found[3])
	return []*repair{replaceText(scalar, strconv.Quote(scalar.Text()), why+"; put it in quotes")}
}

// quoteRepairs returns repairs that quote the scalar at span, which may come from literal text, one action, or a mix
// of both.
func quoteRepairs(d *renderer.Document, span renderer.Span, why string) []*repair {
	text, route := d.Text[span.Start:span.End], d.Route(span.Start)
	if isQuoted(text) {
		return escapeRepairs(route) // a second pair of quotes would become part of the value
	}
	var repairs []*repair
	for _, hop := range slices.Backward(route) {
		rest := hop.File.Range(hop.Start, hop.Line().End)
		rest.End = rest.Start + len(strings.TrimRight(rest.Text(), " \t"))
		switch {
		case hop.Action && hop.Offset == 0 && strings.HasPrefix(hop.Printed, text):
			if !startsLine(hop.Place) {
				r := replaceAction(hop, parseAction(hop.Text()).pipe("quote"), why)
				r.origin = renderer.Origin{}
				repairs = append(repairs, r)
			}
		case !hop.Action && followsOutput(hop.Place):
			// The action before this text printed nothing in this render. With other values it may, and quotes added
			// here would then be in the middle of the scalar.
		case !hop.Action && strings.HasPrefix(rest.Text(), text) && !startsWithOutput(rest.Text()[len(text):]):
			rest.End = rest.Start + len(text)
			repairs = append(repairs, replaceText(rest, strconv.Quote(text), why+"; put it in quotes"))
		case !hop.Action || hop.Offset == 0 && rest.End >= hop.End && !startsLine(hop.Place):
			// Quotes change the meaning of a backslash or a trailing comment, so check that the text survives.
			r := replaceText(rest, `"`+rest.Text()+`"`, why+"; put the whole value in quotes")
			r.wantValue = text
			repairs = append(repairs, r)
		}
	}
	return repairs
}

// followsOutput reports whether a place comes directly after an action that can print something.
func followsOutput(p renderer.Place) bool {
	before := linePrefix(p).Text()
	actions := gotemplate.Action.FindAllString(before, -1)
	return len(actions) > 0 && strings.HasSuffix(before, "}}") && startsWithOutput(actions[len(actions)-1])
}

// startsWithOutput reports whether a template text starts with an action that can print something.
func startsWithOutput(text string) bool {
	return strings.HasPrefix(text, "{{") && !gotemplate.Control.MatchString(text)
}

// escapeRepairs handles "{{ .x }}" where the output itself contains a quote or a backslash. It replaces the
// literal quotes with the quote function, which escapes its argument.
func escapeRepairs(route []renderer.Hop) []*repair {
	if len(route) == 0 || route[len(route)-1].Action {
		return nil
	}
	hop := route[len(route)-1]
	written := strings.TrimRight(hop.File.Text[hop.Start:hop.Line().End], " \t")
	inner, closed := strings.CutSuffix(written[min(len(written), 1):], written[:min(len(written), 1)])
	actions := gotemplate.Action.FindAllString(inner, -1)
	format := gotemplate.Action.ReplaceAllString(strings.ReplaceAll(inner, "%", "%%"), "%v")
	needsEscapes := strings.ContainsAny(format, `"'\`) || strings.Contains(strings.Join(actions, ""), "%")
	if !closed || len(actions) == 0 || needsEscapes {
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
	r := replaceAction(hop, call.pipe("quote"), "literal quotes do not escape the output, but the quote function does")
	r.message = "invalid YAML: a quote or a backslash in the output breaks the quotes around it"
	return []*repair{r}
}

var quoteCall = regexp.MustCompile(`\s*\|\s*s?quote\b|\bs?quote\s+`)

// unquoteRepairs removes the quotes, or the call of quote, from a number or a boolean.
func unquoteRepairs(lp *locatedProblem, e *explanation, text string) []*repair {
	unquoted, _, err := yamldoc.Read(text)
	if _, staysText := unquoted.(string); err != nil || !fieldpath.IsScalar(unquoted) || staysText {
		return nil
	}
	const why = "the quotes make it a string"
	var repairs []*repair
	if written := e.origin.Text(); written == lp.text() && !hasProperties(written) {
		repairs = append(repairs, replaceText(e.origin.Place, text, why+"; remove them"))
	} else if quoteCall.MatchString(written) {
		replacement := quoteCall.ReplaceAllString(written, "")
		repairs = append(repairs, replaceText(e.origin.Place, replacement, why+"; write "+replacement))
	} else if wrapped := quotedAction.FindStringSubmatch(e.origin.File.Text[e.origin.Start:]); wrapped != nil {
		place := e.origin.File.Range(e.origin.Start, e.origin.Start+len(wrapped[0]))
		repairs = append(repairs, replaceText(place, wrapped[1], why+"; write "+wrapped[1]))
	}
	if s := e.from.first(); s.setting.Value.File != nil && !hasProperties(s.setting.Value.Text()) {
		r := replaceText(s.setting.Value, text, why+"; remove them")
		r.values = lp.valuesWith(s.key, unquoted)
		repairs = append(repairs, r)
	}
	otherValue := "without the quotes YAML would read another value; write the one that you mean"
	if meaning.IsFileMode(lp.Path) {
		otherValue = "write the mode with a leading zero and no quotes, as in 0644; without the zero it is decimal"
		e.hint = otherValue // this hint also applies if the decimal number is not a valid mode
	}
	for _, r := range repairs {
		r.summary, r.valueChangeHint = "removing the quotes", otherValue
	}
	return repairs
}

var quotedAction = regexp.MustCompile(`^["'](\{\{[^\n]*?\}\})["']`)
