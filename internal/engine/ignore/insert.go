package ignore

import (
	"reflect"
	"strings"

	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/renderer"
)

// InTemplate returns an edit that adds a comment to ignore a rule on a line, without changing the
// template's output. That is impossible for a line that is entirely inside an action.
func InTemplate(line renderer.Place, id string) (_ renderer.Edit, possible bool) {
	if edit, extended := extend(line, id); extended {
		return edit, true
	}
	text, end := line.File.Text, line.Start+len(strings.TrimRight(line.Text(), " \t"))
	// The comment must trim the space before it, and keep trimming what its neighbouring action trimmed.
	opening, closing := " {{- ", "}}"
	for _, action := range gotemplate.Action.FindAllStringIndex(text, -1) {
		switch start := action[0]; {
		case action[1] == end && trimsRight(text[start:end]):
			closing = " -}}"
		case start < line.Start && end < action[1]:
			return renderer.Edit{}, false
		case start < end && end < action[1] && trimsLeft(text[start:]):
			return insertion(line.File, start, "{{- /* "+keyword+" "+id+" */}}"), true
		case start < end && end < action[1]:
			return insertion(line.File, start, "{{/* "+keyword+" "+id+" */}}"), true
		}
	}
	if end == line.Start {
		return renderer.Edit{}, false
	}
	return insertion(line.File, end, opening+"/* "+keyword+" "+id+" */"+closing), true
}

func trimsLeft(action string) bool {
	return strings.HasPrefix(action, "{{-") && strings.ContainsAny(action[3:4], " \t\r\n")
}

func trimsRight(action string) bool {
	inner, marked := strings.CutSuffix(action, "-}}")
	return marked && strings.TrimRight(inner, " \t\r\n") != inner
}

// InYAML is like InTemplate for a values file or a manifest. An edit is impossible where the
// comment would become part of a value.
func InYAML(line renderer.Place, id string) (_ renderer.Edit, possible bool) {
	if edit, extended := extend(line, id); extended {
		return edit, true
	}
	text, newline := line.File.Text, "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	indent := line.Text()[:len(line.Text())-len(strings.TrimLeft(line.Text(), " "))]
	edit := insertion(line.File, line.Start, indent+"# "+keyword+" "+id+newline)
	before, readable := meaning(text)
	after, _ := meaning(text[:line.Start] + edit.NewText + text[line.Start:])
	return edit, readable && reflect.DeepEqual(before, after)
}

func meaning(text string) (documents []any, readable bool) {
	for _, d := range renderer.ReadManifests(&renderer.File{Text: text}) {
		value, _, err := yamldoc.Read(d.Text)
		if err != nil {
			return nil, false
		}
		documents = append(documents, value)
	}
	return documents, true
}

// extend adds a rule to the ignore comment that already applies to a line, because only one comment is read.
func extend(line renderer.Place, id string) (_ renderer.Edit, extended bool) {
	for _, candidate := range commentLines(line) {
		if words, _ := wordsOf(candidate); len(words) > 0 {
			return insertion(line.File, words[0].Start, id+", "), true
		}
	}
	return renderer.Edit{}, false
}

func insertion(file *renderer.File, offset int, text string) renderer.Edit {
	return renderer.Edit{Place: renderer.Place{File: file, Start: offset, End: offset}, NewText: text}
}
