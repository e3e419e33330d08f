package report

import (
	"fmt"
	"strings"

	"helm-validate/internal/finding"
)

// usage returns a note on where the template uses the value, if the finding leads with that
// value. Otherwise it returns "".
func usage(f finding.Finding) string {
	if f.Place() == f.Location || f.Location.File == "" {
		return ""
	}
	return "value " + f.Value.Key + " is used at " + f.Location.String()
}

// details returns the lines that follow a finding's message.
func details(f finding.Finding) []string {
	var lines []string
	if note := usage(f); note != "" {
		lines = append(lines, note)
	}
	if f.Location.Approximate {
		lines = append(lines, "the place is approximate")
	}
	for _, caller := range f.Callers {
		lines = append(lines, "included from "+caller.String())
	}
	if f.Value.Key != "" && (f.Value.Location != f.Place() || f.Value.File == "") {
		lines = append(lines, f.Value.String())
	}
	for _, other := range f.OtherValues {
		lines = append(lines, "also made from "+other.String())
	}
	if len(f.AlsoIn) > 0 {
		lines = append(lines, "also in "+firstFew(f.AlsoIn, 3, ", "))
	}
	if len(f.Combinations) > 0 {
		lines = append(lines, "with "+firstFew(f.Combinations, 8, "; "))
	}
	if f.Reproduce != "" {
		lines = append(lines, "reproduce with "+f.Reproduce)
	}
	if f.Hint != "" {
		lines = append(lines, "hint: "+f.Hint)
	}
	return lines
}

// firstFew lists up to limit items, and counts the rest.
func firstFew[T any](items []T, limit int, separator string) string {
	var names []string
	for _, item := range items[:min(len(items), limit)] {
		names = append(names, fmt.Sprint(item))
	}
	if more := len(items) - limit; more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(names, separator)
}

func fullMessage(f finding.Finding) string {
	return strings.Join(append([]string{f.Message}, details(f)...), "\n")
}
