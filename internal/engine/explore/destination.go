package explore

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/base/flow"
	"helm-validate/internal/base/gotemplate"
	"helm-validate/internal/base/yamldoc"
)

// A destination is the field that a key is printed into.
type destination struct {
	field string
	// whole is set if it is printed as YAML or JSON, and block if it has lines of its own.
	whole, block bool
}

var (
	serialises = regexp.MustCompile(`(?i)to(Pretty|Raw)?(Yaml|Json)`)
	indents    = regexp.MustCompile(`n?indent +(\d+)`)
)

func (s *sampler) destinationOf(key *flow.Key) destination {
	if _, known := s.destinations[key]; !known {
		s.destinations[key] = findDestination(key)
	}
	return s.destinations[key]
}

// findDestination reads the template's text, not its output: the output may be indented
// wrongly, which is what the sample is there to find.
func findDestination(key *flow.Key) (d destination) {
	for _, stack := range key.PrintedAt() {
		for _, site := range stack {
			start, end := site.Bounds()
			action := site.Template.Text[start:end]
			d.whole = d.whole || serialises.MatchString(action)
			d.block = d.block || indents.MatchString(action)
			if d.field = fieldAbove(site.Template.Text[:start], action); d.field != "" {
				return d
			}
		}
	}
	return d
}

// linesAbove is as far as a parent key is looked for.
const linesAbove = 4 << 10

func fieldAbove(before, action string) string {
	if define := strings.LastIndex(before, "define \""); define >= 0 {
		before = before[define:]
	}
	before = before[max(len(before)-linesAbove, 0):]
	lines := yamldoc.Outline(gotemplate.Action.ReplaceAllStringFunc(before, func(text string) string {
		if controls.MatchString(text) {
			return ""
		}
		return "·"
	}))
	isAction := func(line yamldoc.Line) bool { return strings.Trim(line.Text, " ·") == "" }
	filled := len(lines) > 0 && isAction(lines[len(lines)-1]) // the last key has its value already
	if lines = slices.DeleteFunc(lines, isAction); len(lines) == 0 {
		return ""
	}
	last := lines[len(lines)-1]
	key, _ := last.Pair()
	if sameLine := strings.TrimSpace(before[strings.LastIndex(before, "\n")+1:]); last.Opens() && !filled || strings.Contains(sameLine, ": ") {
		return key
	} else if strings.HasPrefix(sameLine, "-") {
		return "-" // an item, which takes the shape of its list's
	}
	width := indents.FindStringSubmatch(action)
	if width == nil {
		return ""
	}
	column, _ := strconv.Atoi(width[1])
	for i, line := range slices.Backward(lines) {
		opensList := i+1 < len(lines) && lines[i+1].IsItem() && lines[i+1].Indent == column
		if key, _ := line.Pair(); line.Opens() && (line.KeyColumn < column || opensList) {
			return key
		} else if line.IsItem() && line.KeyColumn == column {
			return "" // it goes on with the fields of an item
		}
	}
	return ""
}

var controls = regexp.MustCompile(`^\{\{-?\s*(if|else|end|with|range|/\*|\$\w+ *:?=)`)
