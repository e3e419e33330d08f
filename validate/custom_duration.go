package validate

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/base/fieldpath"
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

// suggestDurations suggests a value in Go's syntax, such as 24h, for each invalid duration such as 1d, provided that
// the CRD accepts the suggested value.
func (v *Validator) suggestDurations(m manifest, kind *customKind, object map[string]any, problems []Problem) {
	accepts := func(path Path, text string) bool {
		corrected := path.With(object, text).(map[string]any)
		return !slices.ContainsFunc(m.explain(kind.Create(v.server, corrected), nil), hasPath(path))
	}
	for i, p := range problems {
		meant := likelyDuration(fieldpath.As[string](p.Path.At(object)))
		if seconds, isNumber := p.Path.At(object).(int64); isNumber && p.Rule == WrongType {
			bare := strconv.FormatInt(seconds, 10)
			if !accepts(p.Path, bare) && accepts(p.Path, bare+"s") {
				problems[i].Hint = "a duration needs a unit, as in " + bare + "s"
			}
		} else if p.Rule == InvalidValue && p.Suggestion == "" && meant != "" && accepts(p.Path, meant) {
			problems[i] = p.suggest(meant, true)
		}
	}
}
