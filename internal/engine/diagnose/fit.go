package diagnose

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
)

// A fit is how well a value agrees with the text at fault.
type fit int

const (
	unset       fit = iota // nothing is there to print
	transformed            // it does not appear in the text, so only a trial can tell
	contained              // it is a part of the text, or the text a line of it
	identical
	nested // it has the field's own name, and is identical; one more for each parent that agrees
)

// sourcesIn finds, at or under an input, the keys that can have become the symptom's text.
func (s *symptom) sourcesIn(input renderer.Input, release *renderer.Release) []source {
	value, _ := input.Key.Get(release.Values())
	if input.IsName && input.Key[len(input.Key)-1].InList {
		return s.listForMap(input, release)
	}
	if _, isScalar := fieldpath.Text(value); !isScalar && value != nil && !input.IsName && isGoNotation(input.Printed, value) {
		return []source{{key: input.Key, value: value, fit: identical, inGoNotation: true}}
	}
	if input.IsName {
		if name := input.Key.Field(); strings.Contains(s.text(), name) && name == input.Printed {
			return []source{{key: input.Key, value: value, fit: s.fitOf(name), isName: true}}
		}
		return nil
	}
	if !s.Document.Broken() {
		if found := s.nestedIn(value); found != nil {
			for i := range found {
				found[i].key = input.Key.Join(found[i].key)
			}
			return found
		}
	}
	var sources []source
	for inner, leaf := range fieldpath.Walk(value) {
		text, isScalar := fieldpath.Text(leaf)
		found := source{key: input.Key.Join(inner), value: leaf, fit: s.fitOf(text)}
		if key, _, _ := strings.Cut(s.text(), ":"); len(inner) > 0 && s.Document.Broken() && inner.Field() == key {
			found.fit = identical
		} else if !isScalar && (len(inner) > 0 || leaf != nil) || len(inner) > 0 && found.fit < contained {
			continue
		}
		if text == "" && found.fit < identical {
			if input.Printed != "" && input.Printed != `""` {
				continue
			}
			found.fit = unset
		}
		sources = append(sources, found)
	}
	return sources
}

func isGoNotation(printed string, value any) bool {
	return strings.HasPrefix(strings.TrimPrefix(printed, "map"), "[") && printed != "[]" && printed == fmt.Sprint(value)
}

// listForMap finds a list whose indexes are printed where the keys of a map were meant to be.
// That shows in the chart's default, or else in the items being printed as texts.
func (s *symptom) listForMap(index renderer.Input, release *renderer.Release) []source {
	key := index.Key.Parent()
	list, _ := key.Get(release.Values())
	item, _ := index.Key.Get(release.Values())
	standard, _ := inspect.Default(release, key)
	_, expectsMap := standard.(map[string]any)
	_, isMap := item.(map[string]any)
	printsItem := isMap && strings.Contains(s.traced.Text, fmt.Sprint(item))
	if strings.Trim(index.Printed, `"`) != strconv.Itoa(index.Key[len(key)].Index) || !expectsMap && !printsItem {
		return nil
	}
	return []source{{key: key, value: list, fit: identical, isIndex: true}}
}

// fitOf compares the text of a value with the text at fault.
func (s *symptom) fitOf(text string) fit {
	field, _ := s.entry.Path.Get(s.traced.Object())
	decoded, isScalar := fieldpath.Text(field)
	if s.AtKey || !isScalar {
		decoded = s.text()
	}
	line := strings.TrimSpace(lineAt(s.traced.Text, s.span.Start))
	switch {
	case text == "":
	case text == decoded || text == strings.Trim(s.text(), `"'`):
		return identical
	case strings.Contains(decoded, text) && !s.AtKey, strings.Contains(s.text(), text), strings.Contains(text, "\n") && strings.Contains(text, line):
		return contained
	}
	return transformed
}

// nestedIn finds the field in a map or list that was printed whole, as by toYaml. Some end
// of the field's path then leads to it, but for the first index: a list may have been appended.
func (s *symptom) nestedIn(value any) []source {
	path := s.entry.Path
	field, _ := path.Get(s.traced.Object())
	for from := range len(path) + 1 {
		tails := []renderer.Path{path[from:]}
		if list, isList := value.([]any); isList && from < len(path) && path[from].InList {
			tails = nil
			for i := range list {
				tails = append(tails, renderer.Path{}.Item(i).Join(path[from+1:]))
			}
		}
		var sources []source
		for _, tail := range tails {
			candidate, present := tail.Get(value)
			_, isScalar := fieldpath.Text(candidate)
			isNested := len(tail) > 0 || !isScalar && candidate != nil && !s.AtKey
			if !present || !isNested || !similar(candidate, field) {
				continue
			}
			found := source{key: tail, value: candidate, fit: nested + 2*fit(len(tail))}
			if len(tail) > 0 {
				item, _ := tail[:1].Get(value)
				if printed, _ := path[:from+1].Get(s.traced.Object()); similar(item, printed) {
					found.fit++
				}
			}
			sources = append(sources, found)
		}
		if sources != nil {
			return sources
		}
	}
	return nil
}

// similar allows for the numbers of values being floats, for tpl, and for maps being merged.
func similar(value, printed any) bool {
	if text, isScalar := fieldpath.Text(value); isScalar {
		if number, isNumber := value.(float64); isNumber && printed == any(int64(number)) {
			return true
		}
		return text == scalarText(printed) || strings.Contains(text, "{{")
	}
	if reflect.TypeOf(value) != reflect.TypeOf(printed) {
		return false
	}
	for step, child := range fieldpath.Children(value) {
		if other, present := (fieldpath.Path{step}).Get(printed); !present || !similar(child, other) {
			return false
		}
	}
	return true
}
