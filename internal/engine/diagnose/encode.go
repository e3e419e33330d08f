package diagnose

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/engine/meaning"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// serialisings add the toYaml without which a map or a list is printed in Go's notation.
func serialisings(s *symptom, from supply) (repairs []*repair) {
	if !from.inGoNotation() {
		return nil
	}
	value := from.sources[0].value
	end := s.span.Start + max(len(lineAt(s.traced.Text[s.span.Start:], 0))-1, 0)
	for _, hop := range slices.Backward(slices.Concat(s.traced.Route(end), s.traced.Route(s.span.Start))) {
		if !hop.Action || hop.Printed != fmt.Sprint(value) {
			continue
		}
		lead := leadOf(hop.Place).Text()
		column := len(lead)
		if line := yamldoc.ContentLines(lead); len(line) > 0 && line[0].Opens() && strings.HasSuffix(line[0].Text, ":") {
			column = line[0].KeyColumn + 2
		}
		r := rewriting(hop, parseAction(hop.Text()).trimmingLeft(true).pipe("toYaml").indenting("nindent", column), "a map or a list has to be printed with toYaml")
		r.moves = false
		r.intent, r.yields, r.summary = reshape, value, "adding toYaml"
		return []*repair{r}
	}
	return nil
}

// takesBase64 reports whether the symptom's field holds encoded data.
func (s *symptom) takesBase64() bool {
	field, hasData := meaning.Base64Fields[s.traced.Head().Kind]
	return hasData && len(s.Path) == 2 && s.Path[0].Key == field
}

var (
	finalQuote   = regexp.MustCompile(`\s*\|\s*s?quote$`)
	namedEncoded = regexp.MustCompile(`(?i)b64|base64|encoded`)
)

// encodings add the b64enc that the data of a Secret lacks, unless there is a sign that
// the chart expects the value to be encoded already.
func encodings(s *symptom, from supply) []*repair {
	route := s.traced.Route(s.span.Start + (s.span.End-s.span.Start)/2)
	if !s.takesBase64() || s.AtKey || s.Rule != validate.InvalidValue && s.Rule != validate.WrongType || len(route) == 0 {
		return nil
	}
	hop := route[0]
	field, _ := s.Path.Get(s.traced.Object())
	isWhole := hop.Printed == s.text() || hop.Printed == strings.Trim(s.text(), `"'`)
	if !hop.Action || !isWhole || slices.ContainsFunc(route, func(h renderer.Hop) bool { return namedEncoded.MatchString(h.Text()) }) {
		return nil
	}
	if from.setBy(renderer.User) {
		standard, _ := inspect.Default(s.traced.Release(), from.sources[0].key)
		if isEncodedText(scalarText(standard)) {
			return nil
		}
	}
	a := parseAction(hop.Text())
	quoting := finalQuote.FindString(a.pipeline)
	if a.pipeline = strings.TrimSuffix(a.pipeline, quoting); len(from.sources) > 0 {
		field = from.sources[0].value
	}
	if _, isText := field.(string); !isText {
		a = a.pipe("toString")
	}
	if a = a.pipe("b64enc"); quoteCall.MatchString(a.pipeline) {
		return nil // the quotes would be encoded too
	}
	a.pipeline += quoting
	r := rewriting(hop, a, "the field takes base64")
	r.moves, r.summary = false, "adding b64enc"
	return []*repair{r}
}

// isEncodedText tells cGFzcw== from a word such as changeme, which is valid base64 too.
func isEncodedText(text string) bool {
	decoded, err := base64.StdEncoding.DecodeString(text)
	return err == nil && len(decoded) > 0 && !slices.ContainsFunc(decoded, func(b byte) bool { return b > '~' || b < ' ' && b != '\n' })
}
