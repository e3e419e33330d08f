package report

import (
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/finding"
)

// usage names the template of a finding that leads with its value. It is empty for any other.
func usage(f finding.Finding) string {
	if f.Place() == f.Location || f.Location.File == "" {
		return ""
	}
	return "value " + f.Value.Key + " is used at " + f.Location.String()
}

// details are what a finding has to say besides its message, a line each.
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
		lines = append(lines, "also in it: "+other.String())
	}
	if len(f.AlsoIn) > 0 {
		const mostNamed = 3
		var names []string
		for _, resource := range f.AlsoIn[:min(len(f.AlsoIn), mostNamed)] {
			names = append(names, resource.String())
		}
		if more := len(f.AlsoIn) - mostNamed; more > 0 {
			names = append(names, fmt.Sprintf("and %d more", more))
		}
		lines = append(lines, "also in "+strings.Join(names, ", "))
	}
	if len(f.Combinations) > 0 {
		const mostNamed = 8
		names := slices.Clone(f.Combinations[:min(len(f.Combinations), mostNamed)])
		if more := len(f.Combinations) - mostNamed; more > 0 {
			names = append(names, fmt.Sprintf("and %d more", more))
		}
		lines = append(lines, "with "+strings.Join(names, "; "))
	}
	if f.Reproduce != "" {
		lines = append(lines, "reproduce with "+f.Reproduce)
	}
	if f.Hint != "" {
		lines = append(lines, "hint: "+f.Hint)
	}
	return lines
}

func fullMessage(f finding.Finding) string {
	return strings.Join(append([]string{f.Message}, details(f)...), "\n")
}
