package gotemplate

import (
	"regexp"
	"strings"
)

var keyword = regexp.MustCompile(`^\{\{-?\s*(if|with|range|define|block|end)\b`)

// Unclosed returns the action that lacks its end, in a text that has one too few.
//
// Each end closes the innermost block, so the parser is left with the outermost. The
// author's indentation tells better: the first block whose end stands further left than
// it does has taken the end of another.
func Unclosed(text string) (start, end int, certain bool) {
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
		case len(open) > 1 && this.indent < open[len(open)-1].indent && this.indent == open[len(open)-2].indent:
			return open[len(open)-1].start, open[len(open)-1].end, false
		case len(open) > 0:
			open = open[:len(open)-1]
		}
	}
	if len(open) == 0 {
		return 0, 0, false
	}
	last := open[len(open)-1]
	return last.start, last.end, !strings.Contains(text[last.end:], "end")
}

// Unended returns where an action starts that runs on into a line for want of its }}, or -1.
// The parser only stumbles over the text that follows it.
func Unended(text string, lineStart int) int {
	start := strings.LastIndex(text[:lineStart], "{{")
	if start < 0 {
		return -1
	}
	if inside, _, _ := strings.Cut(text[start+len("{{"):], "{{"); strings.Contains(inside, "}}") || strings.ContainsAny(inside[:lineStart-start-len("{{")], "`*") {
		return -1
	}
	return start
}
