package gotemplate

import (
	"regexp"
	"strconv"
	"strings"
)

// A StackEntry is one entry in the stack of template calls that an error from Helm's engine lists.
type StackEntry struct {
	// Template is Helm's name for the file. It is empty for a string that was passed to tpl.
	Template string
	// Line counts from 1. Column counts bytes from 0, and is not set for a syntax error.
	Line, Column int
	// Expression is the part of the action that the error names.
	Expression string
}

// An EngineError is a parsed error from Helm's engine.
type EngineError struct {
	// Links is the call stack, starting with the file that was being rendered.
	Links []StackEntry
	// TplText is the string passed to the innermost tpl call in the stack, if there is one.
	TplText string
	// Reason is the rest of the message, after the call stack.
	Reason string
	// Refused is set if the chart itself raised the error, with required or fail.
	Refused bool
}

var (
	// Helm 3 prints a stack entry on one line, and Helm 4 on three.
	executing = regexp.MustCompile(`^(?:template: )?([^:\n]+):(\d+):(\d+):?\s+executing "[^"]*" at <((?s).*?)>:\s+`)
	parsing   = regexp.MustCompile(`^(?:parse error at \(|template: )(.+?):(\d+)\)?: `)
	refusing  = regexp.MustCompile(`^execution error at \((.+?):(\d+):(\d+)\): `)
	including = regexp.MustCompile(`^error calling include:\s+`)
	enterTpl  = regexp.MustCompile(
		`^error calling tpl:\s+(?:error during tpl function execution for|cannot parse template) `)
)

// ParseError parses an error message from Helm's engine. It works from left to right and never
// searches, because the template text that an error quotes can look like part of the error.
func ParseError(message string) (c EngineError) {
	c.Reason = message
	if found := refusing.FindStringSubmatch(message); found != nil {
		c.addLink(found)
		c.Refused = true
		return c
	}
	for {
		c.takeTplText()
		inner := strings.TrimPrefix(c.Reason, including.FindString(c.Reason))
		if found := executing.FindStringSubmatch(inner); found != nil {
			c.Reason = inner
			c.addLink(found)
			continue
		} else if found := parsing.FindStringSubmatch(c.Reason); found != nil {
			c.addLink(found)
		}
		return c
	}
}

// addLink moves a stack entry, as matched by one of the patterns above, from the start of Reason to Links.
func (c *EngineError) addLink(found []string) {
	parts := append(found[1:], "", "")
	link := StackEntry{Template: parts[0], Expression: parts[3]}
	if link.Template == "gotpl" {
		link.Template = ""
	}
	link.Line, _ = strconv.Atoi(parts[1])
	link.Column, _ = strconv.Atoi(parts[2])
	c.Links = append(c.Links, link)
	c.Reason = c.Reason[len(found[0]):]
}

// takeTplText moves the quoted argument of a failed tpl call from the start of Reason to TplText.
func (c *EngineError) takeTplText() {
	start := enterTpl.FindString(c.Reason)
	quoted, err := strconv.QuotedPrefix(c.Reason[len(start):])
	if start == "" || err != nil {
		return
	}
	c.TplText, _ = strconv.Unquote(quoted)
	c.Reason = strings.TrimPrefix(c.Reason[len(start)+len(quoted):], ": ")
}

// Innermost returns the last stack entry, which is where the error happened.
func (c EngineError) Innermost() StackEntry {
	if len(c.Links) == 0 {
		return StackEntry{}
	}
	return c.Links[len(c.Links)-1]
}

// TplAction returns the failing action if it is in a string that was passed to tpl, and otherwise "".
func (c EngineError) TplAction() string {
	link := c.Innermost()
	if link.Template != "" || link.Line == 0 {
		return ""
	}
	if c.Reason == "unexpected EOF" {
		start, end, _ := MissingEnd(c.TplText)
		return c.TplText[start:end]
	}
	number, _ := StartLine(link.Line, c.Reason)
	lines := strings.Split(c.TplText, "\n")
	line := lines[min(max(number, 1), len(lines))-1]
	for _, bounds := range Action.FindAllStringIndex(line, -1) {
		if link.Expression != "" && bounds[0] <= link.Column && link.Column < bounds[1] {
			return line[bounds[0]:bounds[1]]
		}
	}
	return strings.Trim(line[max(strings.Index(line, "{{"), 0):], "\"' \r") // toYaml may have added the quotes
}

var startedAt = regexp.MustCompile(` (?:in action )?started at .*:(\d+)$`)

// StartLine handles a syntax error that ends in "started at FILE:LINE". It returns that line, and the
// reason without this suffix. For any other error it returns its arguments.
func StartLine(line int, reason string) (int, string) {
	if start := startedAt.FindStringSubmatch(reason); start != nil {
		line, _ = strconv.Atoi(start[1])
		reason = strings.TrimSuffix(reason, start[0])
	}
	return line, reason
}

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
