package validate

import (
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/rule"
)

// goPrints are what Go prints for a map, for nothing, and for a format that does not fit.
var goPrints = []struct {
	sign, hint string
	pattern    *regexp.Regexp
}{
	{"map[", "print the map with toYaml or toJson", regexp.MustCompile(`(?:^|[\s=:"'\[,])(map\[(?:\]|[\w./-]+:))`)},
	{"<nil>", "set the value, or give it a default", regexp.MustCompile(`(<nil>)`)},
	{"%!", "give printf an argument of the right type, or use %v", regexp.MustCompile(`(%![a-z]?\((?:EXTRA|MISSING|<nil>|\w+=))`)},
}

// goSyntax finds Go's own notation in the output.
func goSyntax(r *resource) []Problem {
	var problems []Problem
	for _, notation := range slices.Backward(goPrints) {
		for path, text := range r.holding(notation.sign) {
			found := notation.pattern.FindStringSubmatchIndex(text)
			if found != nil && !isCode(text, found[2]) && !slices.ContainsFunc(problems, func(p Problem) bool { return slices.Equal(p.Path, path) }) {
				reason := r.excerpt(path, text[found[2]:found[3]]) + "a template printed something else than text"
				problems = append(problems, r.warn(rule.GoSyntax, path, "Go's notation in "+brief(path), reason).hinting(notation.hint))
			}
		}
	}
	return problems
}

// isCode recognises a line that tests for the notation, or is a template itself.
func isCode(text string, at int) bool {
	before := text[strings.LastIndex(text[:at], "\n")+1 : at]
	return slices.ContainsFunc([]string{"==", "!=", "{{", "grep ", "#", "~"}, func(sign string) bool { return strings.Contains(before, sign) })
}
