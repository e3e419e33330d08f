package redact

import (
	"regexp"
	"strings"

	"helm-validate/internal/base/gotemplate"
)

// This file hides text in the lines of templates and manifests, and leaves their structure.

var (
	// linePrefix is the indent and the key of a line.
	linePrefix = regexp.MustCompile(`^[\s-]*(?:[\w./-]+:(?:\s+|$))?`)
	// typeLine says what an object is, which is never a secret.
	typeLine = regexp.MustCompile(`^(apiVersion|kind|type): +["']?[\w./-]+["']?\s*$`)
	// literal is a string in an action, other than the name of a helper.
	literal = regexp.MustCompile(`(?:include|template|define) +"[^"]*"|"(?:\\.|[^"\\])*"|` + "`[^`]*`")
)

// maskLine leaves only the key and the actions of a line.
func maskLine(line string) string {
	if typeLine.MatchString(line) {
		return line
	}
	prefix := linePrefix.FindString(line)
	return prefix + aroundActions(line[len(prefix):], maskAction, func(text string) string {
		if word := strings.Trim(text, ` "'|>-}`); !isTelling(word) {
			return text
		}
		return mask
	})
}

func maskAction(action string) string {
	return literal.ReplaceAllStringFunc(action, func(found string) string {
		if found[0] == '"' || found[0] == '`' {
			return `"` + mask + `"`
		}
		return found
	})
}

// hideInSource spares the names of keys and functions in actions.
func (m matcher) hideInSource(text string) string {
	return aroundActions(text, func(action string) string { return literal.ReplaceAllStringFunc(action, m.hide) }, m.hide)
}

// aroundActions changes the actions of a text in one way, and what is between them in another.
func aroundActions(text string, inside, outside func(string) string) string {
	var changed strings.Builder
	from := 0
	for _, bounds := range gotemplate.Action.FindAllStringIndex(text, -1) {
		changed.WriteString(outside(text[from:bounds[0]]) + inside(text[bounds[0]:bounds[1]]))
		from = bounds[1]
	}
	return changed.String() + outside(text[from:])
}
