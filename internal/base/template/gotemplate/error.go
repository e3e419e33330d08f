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
	// Stack is the call stack, starting with the file that was being rendered.
	Stack []StackEntry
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
func ParseError(message string) (e EngineError) {
	e.Reason = message
	if found := refusing.FindStringSubmatch(message); found != nil {
		e.takeEntry(found)
		e.Refused = true
		return e
	}
	for {
		e.takeTplText()
		inner := strings.TrimPrefix(e.Reason, including.FindString(e.Reason))
		if found := executing.FindStringSubmatch(inner); found != nil {
			e.Reason = inner
			e.takeEntry(found)
			continue
		} else if found := parsing.FindStringSubmatch(e.Reason); found != nil {
			e.takeEntry(found)
		}
		return e
	}
}

// takeEntry moves a stack entry, as matched by one of the patterns above, from the start of Reason to Stack.
func (e *EngineError) takeEntry(found []string) {
	parts := append(found[1:], "", "")
	entry := StackEntry{Template: parts[0], Expression: parts[3]}
	if entry.Template == "gotpl" {
		entry.Template = ""
	}
	entry.Line, _ = strconv.Atoi(parts[1])
	entry.Column, _ = strconv.Atoi(parts[2])
	e.Stack = append(e.Stack, entry)
	e.Reason = e.Reason[len(found[0]):]
}

// takeTplText moves the quoted argument of a failed tpl call from the start of Reason to TplText.
func (e *EngineError) takeTplText() {
	start := enterTpl.FindString(e.Reason)
	quoted, err := strconv.QuotedPrefix(e.Reason[len(start):])
	if start == "" || err != nil {
		return
	}
	e.TplText, _ = strconv.Unquote(quoted)
	e.Reason = strings.TrimPrefix(e.Reason[len(start)+len(quoted):], ": ")
}

// Innermost returns the last stack entry, which is where the error happened.
func (e EngineError) Innermost() StackEntry {
	if len(e.Stack) == 0 {
		return StackEntry{}
	}
	return e.Stack[len(e.Stack)-1]
}

// TplAction returns the failing action if it is in a string that was passed to tpl, and otherwise "".
func (e EngineError) TplAction() string {
	entry := e.Innermost()
	if entry.Template != "" || entry.Line == 0 {
		return ""
	}
	if e.Reason == "unexpected EOF" {
		start, end, _ := MissingEnd(e.TplText)
		return e.TplText[start:end]
	}
	number, _ := StartLine(entry.Line, e.Reason)
	lines := strings.Split(e.TplText, "\n")
	line := lines[min(max(number, 1), len(lines))-1]
	for _, bounds := range Action.FindAllStringIndex(line, -1) {
		if entry.Expression != "" && bounds[0] <= entry.Column && entry.Column < bounds[1] {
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
