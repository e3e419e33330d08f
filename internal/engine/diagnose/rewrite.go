package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/engine/meaning"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// spellingRepairs replaces a misspelt word with the suggested one, in the template or in the values.
func spellingRepairs(lp *locatedProblem, e *explanation) []*repair {
	meant, certain := lp.Suggestion, lp.Certain
	hint := cmp.Or(lp.Hint, "write "+lp.Suggestion)
	if meant == "" && lp.Rule == validate.UnknownField && lp.Exists == validate.Nowhere && e.from.printedWhole() {
		// The correct field may be present too, from the chart's defaults.
		meant, certain = similarKey(lp.Path.Parent().At(lp.traced.Object()), lp.Path.Field())
		hint = "did you mean " + strconv.Quote(meant) + "?"
	}
	if meant == "" {
		return nil
	}
	r := &repair{hint: hint, hasNoUserText: true, summary: "writing " + strconv.Quote(meant)}
	switch {
	case e.origin.Text() == lp.text() && !hasProperties(lp.text()):
		r.edit = textfile.Edit{Place: e.origin.Place, NewText: quotedLike(lp.text(), meant)}
	case e.from.first().fit >= identical:
		r.correctInValues(lp, e.from.sources[0], meant)
	default:
		return nil
	}
	if !certain {
		r.intent = advise
	}
	return []*repair{r}
}

// correctInValues makes r correct a key, or a key's value, in the values.
func (r *repair) correctInValues(lp *locatedProblem, s source, meant string) {
	values, written := lp.values(), s.setting.Value
	if lp.AtKey && (s.isName || s.fit >= nested) {
		key := s.key.Parent().Child(meant)
		r.values = withValue(withoutKey(values, s.key), key, fieldpath.Merge(key.At(values), s.value))
		r.intent, written = renameValue, s.setting.Name
	} else {
		r.values = withValue(values, s.key, meant)
	}
	if written.File != nil && !hasProperties(written.Text()) {
		r.edit = textfile.Edit{Place: written, NewText: quotedLike(written.Text(), meant)}
	}
}

// quotedLike returns word, in quotes if old has quotes.
func quotedLike(old, word string) string {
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

// toYamlRepairs adds toYaml to an action that prints a map or a list in Go's notation, such as map[a:b].
func toYamlRepairs(lp *locatedProblem, from valueSources) (repairs []*repair) {
	if !from.inGoNotation() {
		return nil
	}
	value := from.sources[0].value
	end := lp.span.Start + max(len(lineAt(lp.traced.Text[lp.span.Start:], 0))-1, 0)
	for _, hop := range slices.Backward(slices.Concat(lp.traced.Route(end), lp.traced.Route(lp.span.Start))) {
		if !hop.Action || hop.Printed != fmt.Sprint(value) {
			continue
		}
		prefix := linePrefix(hop.Place).Text()
		column := len(prefix)
		line := yamldoc.ContentLines(prefix)
		if len(line) > 0 && line[0].Opens() && strings.HasSuffix(line[0].Text, ":") {
			column = line[0].KeyColumn + 2
		}
		replacement := parseAction(hop.Text()).pipe("toYaml").onNewLine(column)
		r := replaceAction(hop, replacement, "a map or a list has to be printed with toYaml")
		r.intent, r.wantValue, r.summary = reshape, value, "adding toYaml"
		return []*repair{r}
	}
	return nil
}

// takesBase64 reports whether the problem's field must hold base64.
func (lp *locatedProblem) takesBase64() bool {
	field, hasData := meaning.Base64Fields[lp.traced.Head().Kind]
	return hasData && len(lp.Path) == 2 && lp.Path[0].Key == field
}

var (
	finalQuote   = regexp.MustCompile(`\s*\|\s*s?quote$`)
	namedEncoded = regexp.MustCompile(`(?i)b64|base64|encoded`)
)

// base64Repairs adds b64enc to an action that prints a Secret's data, unless the chart appears to expect a value
// that is already encoded.
func base64Repairs(lp *locatedProblem, from valueSources) []*repair {
	route := lp.traced.Route(lp.span.Start + (lp.span.End-lp.span.Start)/2)
	isBadValue := !lp.AtKey && (lp.Rule == validate.InvalidValue || lp.Rule == validate.WrongType)
	if !lp.takesBase64() || !isBadValue || len(route) == 0 {
		return nil
	}
	hop := route[0]
	isWhole := hop.Printed == lp.text() || hop.Printed == strings.Trim(lp.text(), `"'`)
	mentionsEncoding := func(h renderer.Hop) bool { return namedEncoded.MatchString(h.Text()) }
	if !hop.Action || !isWhole || slices.ContainsFunc(route, mentionsEncoding) {
		return nil
	}
	if from.setByUser() && meaning.DecodedText(fieldpath.String(lp.defaultOf(from.first().key))) != "" {
		return nil
	}
	a := parseAction(hop.Text())
	quoting := finalQuote.FindString(a.pipeline)
	a.pipeline = strings.TrimSuffix(a.pipeline, quoting)
	field := lp.value()
	if len(from.sources) > 0 {
		field = from.sources[0].value
	}
	if _, isText := field.(string); !isText {
		a = a.pipe("toString")
	}
	a = a.pipe("b64enc")
	if quoteCall.MatchString(a.pipeline) {
		return nil // the quotes would be encoded too
	}
	a.pipeline += quoting
	r := replaceAction(hop, a, "the field must be base64-encoded")
	r.summary = "adding b64enc"
	return []*repair{r}
}
