package diagnose

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/chartindex"
	"helm-validate/internal/engine/meaning"
	"helm-validate/renderer"
)

// A fit says how closely a chart value matches the faulty text in the document. Higher is closer.
type fit int

const (
	unset       fit = iota // the value is empty or missing
	transformed            // the value does not appear in the text, so only a trial render can link them
	contained              // the value is part of the text, or the text is one line of the value
	identical              // the value is the text
	nested                 // identical, and inside a printed map or list; each matching key adds to the score
)

// sourcesIn returns the keys at or below input that could have produced the faulty text.
func (lp *locatedProblem) sourcesIn(input chartindex.Input, release *renderer.Release) []source {
	value := input.Key.At(release.Values())
	switch name := input.Key.Field(); {
	case input.IsName && input.Key[len(input.Key)-1].InList:
		return lp.listForMap(input, release)
	case input.IsName && name == input.Printed && strings.Contains(lp.text(), name):
		return []source{{key: input.Key, value: value, fit: lp.fitOf(name), isName: true}}
	case input.IsName:
		return nil
	case !fieldpath.IsScalar(value) && value != nil && isGoNotation(input.Printed, value):
		return []source{{key: input.Key, value: value, fit: identical, inGoNotation: true}}
	case !lp.Document.Broken():
		if found := lp.nestedIn(value, input.Key); found != nil {
			return found
		}
	}
	var sources []source
	for inner, leaf := range fieldpath.Walk(value) {
		text, isScalar := fieldpath.Text(leaf)
		found := source{key: input.Key.Join(inner), value: leaf, fit: lp.fitOf(text)}
		if key, _, _ := strings.Cut(lp.text(), ":"); len(inner) > 0 && lp.Document.Broken() && inner.Field() == key {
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

// isGoNotation reports whether printed is a map or a list as Go prints it, such as map[a:b].
func isGoNotation(printed string, value any) bool {
	isBracketed := strings.HasPrefix(strings.TrimPrefix(printed, "map"), "[")
	return isBracketed && printed != "[]" && printed == fmt.Sprint(value)
}

// listForMap detects a list that was given where the template ranges over a map, so that indexes are printed as
// keys. The evidence is a default that is a map, or list items printed in Go's notation.
func (lp *locatedProblem) listForMap(index chartindex.Input, release *renderer.Release) []source {
	key := index.Key.Parent()
	item := index.Key.At(release.Values())
	expectsMap := isMap(defaultOf(release, key))
	printsItem := isMap(item) && strings.Contains(lp.traced.Text, fmt.Sprint(item))
	if strings.Trim(index.Printed, `"`) != strconv.Itoa(index.Key[len(key)].Index) || !expectsMap && !printsItem {
		return nil
	}
	return []source{{key: key, value: key.At(release.Values()), fit: identical, isIndex: true}}
}

// fitOf compares the text of a value with the faulty text.
func (lp *locatedProblem) fitOf(text string) fit {
	decoded, isScalar := fieldpath.Text(lp.entry.Path.At(lp.traced.Object()))
	if lp.AtKey || !isScalar {
		decoded = lp.text()
	}
	line := strings.TrimSpace(lineAt(lp.traced.Text, lp.span.Start))
	switch {
	case text == "":
	case text == decoded || text == strings.Trim(lp.text(), `"'`):
		return identical
	case strings.Contains(decoded, text) && !lp.AtKey, strings.Contains(lp.text(), text),
		strings.Contains(text, "\n") && strings.Contains(text, line):
		return contained
	}
	return transformed
}

// nestedIn looks for the faulty field inside a map or list that was printed whole, as with toYaml. It tries each
// suffix of the field's path. A leading index matches any item, because the template may append the list to other
// items.
func (lp *locatedProblem) nestedIn(value any, key renderer.Path) []source {
	path := lp.entry.Path
	field := path.At(lp.traced.Object())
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
			isNested := len(tail) > 0 || !fieldpath.IsScalar(candidate) && candidate != nil && !lp.AtKey
			if !present || !isNested || !similar(candidate, field) {
				continue
			}
			found := source{key: key.Join(tail), value: candidate, fit: nested + 2*fit(len(tail))}
			if len(tail) > 0 && similar(tail[:1].At(value), path[:from+1].At(lp.traced.Object())) {
				found.fit++
			}
			sources = append(sources, found)
		}
		if sources != nil {
			return sources
		}
	}
	return nil
}

// similar reports whether printed could be the rendered form of value. Numbers may have changed from floats to
// integers, strings may have gone through tpl, and maps may have gained keys in a merge.
func similar(value, printed any) bool {
	if text, isScalar := fieldpath.Text(value); isScalar {
		return meaning.IsSameScalar(value, printed) || text == fieldpath.String(printed) || strings.Contains(text, "{{")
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
