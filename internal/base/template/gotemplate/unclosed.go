package gotemplate

import (
	"regexp"
	"strings"
)

var keyword = regexp.MustCompile(`^\{\{-?\s*(if|with|range|define|block|end)\b`)

// MissingEnd returns the byte range of the action whose {{ end }} is missing from text. certain is false
// if the choice is a guess.
//
// Each end closes the innermost open block, so the parser always blames the outermost. Indentation is a better guide:
// if an end lines up with the enclosing block instead of the one that it closes, the inner block lacks its own end.
func MissingEnd(text string) (start, end int, certain bool) {
	type block struct{ start, end, indent int }
	var open []block
	for _, bounds := range Action.FindAllStringIndex(text, -1) {
		word := keyword.FindStringSubmatch(text[bounds[0]:bounds[1]])
		line := text[strings.LastIndex(text[:bounds[0]], "\n")+1 : bounds[0]]
		this := block{bounds[0], bounds[1], len(line) - len(strings.TrimLeft(line, " \t"))}
		switch {
		case word == nil:
		case word[1] != "end":
			open = append(open, this)
		case len(open) > 0:
			closed := open[len(open)-1]
			open = open[:len(open)-1]
			if len(open) > 0 && this.indent < closed.indent && this.indent == open[len(open)-1].indent {
				return closed.start, closed.end, false
			}
		}
	}
	if len(open) == 0 {
		return 0, 0, false
	}
	last := open[len(open)-1]
	return last.start, last.end, !strings.Contains(text[last.end:], "end")
}

// MissingBraces returns the offset of an action that lacks its }} and so runs on into the line at lineStart, or -1
// if there is none. The parser reports such a mistake on a later line, where the text first fails to parse.
func MissingBraces(text string, lineStart int) int {
	start := strings.LastIndex(text[:lineStart], "{{")
	if start < 0 {
		return -1
	}
	inside, _, _ := strings.Cut(text[start+len("{{"):], "{{")
	// An action may validly span lines if it has a raw string or a comment.
	if strings.Contains(inside, "}}") || strings.ContainsAny(inside[:lineStart-start-len("{{")], "`*") {
		return -1
	}
	return start
}
