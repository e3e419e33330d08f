package diagnose

import (
	"regexp"
	"slices"
	"strings"

	"helm-validate/renderer"
)

var (
	ignoreComment = regexp.MustCompile(`(?:#|/\*)\s*helm-validate:ignore\b([-a-z, ]*)`)
	onlyComment   = regexp.MustCompile(`^\s*(#|\{\{-? ?/\*)`)
)

// silences reports whether a comment on the line, or alone on the line above, asks to
// ignore the rule. A comment that names no rule ignores all.
func silences(p renderer.Place, rule string) bool {
	number, _ := p.Position()
	lines := []string{p.Line().Text()}
	if above := p.File.Line(number - 1).Text(); number > 1 && onlyComment.MatchString(above) {
		lines = append(lines, above)
	}
	return slices.ContainsFunc(lines, func(line string) bool {
		comment := ignoreComment.FindStringSubmatch(line)
		if comment == nil {
			return false
		}
		rules := strings.Fields(strings.ReplaceAll(comment[1], ",", " "))
		return len(rules) == 0 || slices.Contains(rules, rule)
	})
}
