package validate

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var spelledDuration = regexp.MustCompile(`^(\d{1,6}) ?([a-z]+?)s?$`)

// durationUnits maps the ways in which people write a unit of time to a multiple of one of Go's units.
var durationUnits = map[string]struct {
	factor int
	unit   string
}{
	"s": {1, "s"}, "sec": {1, "s"}, "second": {1, "s"},
	"min": {1, "m"}, "minute": {1, "m"},
	"h": {1, "h"}, "hr": {1, "h"}, "hour": {1, "h"},
	"d": {24, "h"}, "day": {24, "h"},
	"w": {7 * 24, "h"}, "week": {7 * 24, "h"},
}

// likelyDuration returns a text such as "1d" or "5 min" in Go's syntax for durations, or "" if the text
// does not have that form.
func likelyDuration(text string) string {
	parts := spelledDuration.FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		return ""
	}
	written, isUnit := durationUnits[parts[2]]
	if !isUnit {
		return ""
	}
	count, _ := strconv.Atoi(parts[1])
	return strconv.Itoa(count*written.factor) + written.unit
}

// suggestUnits suggests a duration or a quantity with a valid unit, such as 24h for 1d, provided that the CRD accepts
// the suggested value.
func (v *Validator) suggestUnits(m manifest, kind *customKind, object map[string]any, problems []Problem) {
	for i, p := range problems {
		accepts := func(text string) bool {
			if text == "" {
				return false
			}
			corrected := p.Path.With(object, text).(map[string]any)
			return !slices.ContainsFunc(m.explain(kind.Create(v.server, corrected), nil), hasPath(p.Path))
		}
		switch value := p.Path.At(object).(type) {
		case int64:
			if bare := strconv.FormatInt(value, 10); p.Rule == WrongType && !accepts(bare) && accepts(bare+"s") {
				problems[i].Hint = "a duration needs a unit, as in " + bare + "s"
			}
		case string:
			if p.Rule != InvalidValue || p.Suggestion != "" {
				continue
			} else if meant := likelyDuration(value); accepts(meant) {
				problems[i] = p.suggest(meant, true)
			} else if meant := likelyQuantity(value); accepts(meant) {
				problems[i] = p.suggest(meant, false)
			}
		}
	}
}
