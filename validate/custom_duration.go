package validate

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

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

// durationFields lists the fields that a CRD declares as any string, and that its controller parses as a Go duration.
var durationFields = map[groupKind][]string{
	{"cert-manager.io", "Certificate"}:               {"spec.duration", "spec.renewBefore"},
	{"external-secrets.io", "ExternalSecret"}:        {"spec.refreshInterval"},
	{"external-secrets.io", "ClusterExternalSecret"}: {"spec.refreshTime", "spec.externalSecretSpec.refreshInterval"},
	{"external-secrets.io", "PushSecret"}:            {"spec.refreshInterval"},
}

// unparsableDuration reports a text in one of the durationFields that is not a Go duration.
func unparsableDuration(r *resource) (problems []Problem) {
	for _, field := range durationFields[r.groupKind()] {
		for path, value := range r.each(nil, field) {
			text, isText := value.(string)
			if _, err := time.ParseDuration(text); err == nil || !isText || r.Invalid {
				continue
			}
			p := r.warn(InvalidValue, path, "invalid duration "+quote(text), "the controller cannot read the object")
			if meant := likelyDuration(text); meant != "" {
				problems = append(problems, p.suggest(meant, true))
			} else {
				problems = append(problems, p.withHint("use the units h, m and s, as in 1h30m"))
			}
		}
	}
	return problems
}
