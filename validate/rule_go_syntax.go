package validate

import (
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/rule"
)

// goNotations are what Go prints for a map, for nil, and for a printf argument of the wrong type.
// marker is a substring to search for before trying the slower pattern.
var goNotations = []struct {
	marker, hint string
	pattern      *regexp.Regexp
}{
	{"map[", "print the map with toYaml or toJson", regexp.MustCompile(`(?:^|[\s=:"'\[,])(map\[(?:\]|[\w./-]+:))`)},
	{"<nil>", "set the value, or give it a default", regexp.MustCompile(`(<nil>)`)},
	{"%!", "give printf an argument of the right type, or use %v",
		regexp.MustCompile(`(%![a-z]?\((?:EXTRA|MISSING|<nil>|\w+=))`)},
}

// goSyntax reports Go's own notation for a value, such as map[a:b], in a string of the manifest.
func goSyntax(r *resource) []Problem {
	var problems []Problem
	for _, notation := range slices.Backward(goNotations) {
		for path, text := range r.stringsContaining(notation.marker) {
			found := notation.pattern.FindStringSubmatchIndex(text)
			samePath := func(p Problem) bool { return slices.Equal(p.Path, path) }
			if found != nil && !isCode(text, found[2]) && !slices.ContainsFunc(problems, samePath) {
				reason := r.excerpt(path, text[found[2]:found[3]]) + "a template printed something other than text"
				p := r.fieldProblem(rule.GoSyntax, path, "Go's notation in", shortPath(path), reason).asWarning()
				problems = append(problems, p.withHint(notation.hint))
			}
		}
	}
	return problems
}

// isCode reports whether the notation at an offset is probably intended: its line tests for it, or is
// a comment or a template.
func isCode(text string, at int) bool {
	before := text[strings.LastIndex(text[:at], "\n")+1 : at]
	precedes := func(marker string) bool { return strings.Contains(before, marker) }
	return slices.ContainsFunc([]string{"==", "!=", "{{", "grep ", "#", "~"}, precedes)
}
