package explore

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/yamldoc"
)

// A destination describes the manifest field that a key of the values is printed into.
type destination struct {
	field      string
	serialised bool // printed with toYaml or toJson
	indented   bool // printed on lines of its own, with indent or nindent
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

// findDestination works from the template's text, not from its output. The output may be wrongly
// indented, which is one of the mistakes that a sample is meant to reveal.
func findDestination(key *flow.Key) (d destination) {
	for _, stack := range key.PrintedAt() {
		for _, site := range stack {
			start, end := site.Bounds()
			action := site.Template.Text[start:end]
			d.serialised = d.serialised || serialises.MatchString(action)
			d.indented = d.indented || indents.MatchString(action)
			d.field = fieldAbove(site.Template.Text[:start], action)
			if d.field != "" {
				return d
			}
		}
	}
	return d
}

// maxLookBehind is how many bytes before an action are searched for its parent field.
const maxLookBehind = 4 << 10

// fieldAbove returns the name of the YAML field that an action prints into, given the template text
// before the action. It returns "" if it cannot tell.
func fieldAbove(before, action string) string {
	if define := strings.LastIndex(before, "define \""); define >= 0 {
		before = before[define:]
	}
	before = before[max(len(before)-maxLookBehind, 0):]
	lines := yamldoc.ContentLines(gotemplate.Action.ReplaceAllStringFunc(before, func(text string) string {
		if gotemplate.Control.MatchString(text) {
			return ""
		}
		return "·"
	}))
	isAction := func(line yamldoc.Line) bool { return strings.Trim(line.Text, " ·") == "" }
	filled := len(lines) > 0 && isAction(lines[len(lines)-1]) // the last key has its value already
	lines = slices.DeleteFunc(lines, isAction)
	if len(lines) == 0 {
		return ""
	}
	last := lines[len(lines)-1]
	key, _ := last.Pair()
	sameLine := strings.TrimSpace(before[strings.LastIndex(before, "\n")+1:])
	if last.Opens() && !filled || strings.Contains(sameLine, ": ") {
		return key
	} else if strings.HasPrefix(sameLine, "-") {
		return "-" // a list item, whose shape follows from that of the list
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
			return "" // the action adds fields to a list item
		}
	}
	return ""
}
