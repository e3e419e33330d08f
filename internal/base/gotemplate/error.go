package gotemplate

import (
	"regexp"
	"strconv"
	"strings"
)

// A Link is one step in the chain of calls that an error of Helm's engine lists.
type Link struct {
	// Template is a file's name in Helm. It is empty for a text that was given to tpl.
	Template string
	// Line counts from 1, and Column, which a syntax error lacks, in bytes from 0.
	Line, Column int
	// Expression is the part of the action that the engine blames.
	Expression string
}

// A Chain is an error of Helm's engine, taken apart.
type Chain struct {
	// Links start with the file that was being rendered.
	Links []Link
	// TplText is the last text that was given to tpl on the way.
	TplText string
	// Reason is Go's own, and Refused is set if it is that of required or fail.
	Reason  string
	Refused bool
}

var (
	// Helm 3 has a link on one line, and Helm 4 on three.
	executing = regexp.MustCompile(`^(?:template: )?([^:\n]+):(\d+):(\d+):?\s+executing "[^"]*" at <((?s).*?)>:\s+`)
	parsing   = regexp.MustCompile(`^(?:parse error at \(|template: )(.+?):(\d+)\)?: `)
	refusing  = regexp.MustCompile(`^execution error at \((.+?):(\d+):(\d+)\): `)
	including = regexp.MustCompile(`^error calling include:\s+`)
	enterTpl  = regexp.MustCompile(`^error calling tpl:\s+(?:error during tpl function execution for|cannot parse template) `)
)

// ParseError reads from the front, since the texts that an error quotes can look like anything.
func ParseError(message string) (c Chain) {
	c.Reason = message
	if found := refusing.FindStringSubmatch(message); found != nil {
		c.take(found)
		c.Refused = true
		return c
	}
	for {
		c.takeTplText()
		inner := strings.TrimPrefix(c.Reason, including.FindString(c.Reason))
		if found := executing.FindStringSubmatch(inner); found != nil {
			c.Reason = inner
			c.take(found)
			continue
		} else if found := parsing.FindStringSubmatch(c.Reason); found != nil {
			c.take(found)
		}
		return c
	}
}

func (c *Chain) take(found []string) {
	parts := append(found[1:], "", "")
	link := Link{Template: parts[0], Expression: parts[3]}
	if link.Template == "gotpl" {
		link.Template = ""
	}
	link.Line, _ = strconv.Atoi(parts[1])
	link.Column, _ = strconv.Atoi(parts[2])
	c.Links, c.Reason = append(c.Links, link), c.Reason[len(found[0]):]
}

func (c *Chain) takeTplText() {
	start := enterTpl.FindString(c.Reason)
	quoted, err := strconv.QuotedPrefix(c.Reason[len(start):])
	if start == "" || err != nil {
		return
	}
	c.TplText, _ = strconv.Unquote(quoted)
	c.Reason = strings.TrimPrefix(c.Reason[len(start)+len(quoted):], ": ")
}

// Innermost returns the link at which it failed.
func (c Chain) Innermost() Link {
	if len(c.Links) == 0 {
		return Link{}
	}
	return c.Links[len(c.Links)-1]
}

// TplAction returns the failing action, if that stands in a text that was given to tpl.
func (c Chain) TplAction() string {
	link := c.Innermost()
	if link.Template != "" || link.Line == 0 {
		return ""
	}
	if start, end, _ := Unclosed(c.TplText); c.Reason == "unexpected EOF" {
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

// StartLine returns the line at which the action of a syntax error began, and the reason without it.
func StartLine(line int, reason string) (int, string) {
	if start := startedAt.FindStringSubmatch(reason); start != nil {
		line, _ = strconv.Atoi(start[1])
		reason = strings.TrimSuffix(reason, start[0])
	}
	return line, reason
}
