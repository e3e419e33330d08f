package diagnose

import (
	"reflect"
	"strings"
	"unicode"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/renderer"
)

// keepsOtherFields reports whether an edit to a word or to its quotes leaves alone all the
// fields that had no problem. An anchor or a helper can carry it to any of them.
func (t *trials) keepsOtherFields(s *symptom, r *repair) bool {
	redone := map[string][]*renderer.Document{}
	for _, d := range r.outcome.documents {
		redone[d.Template] = append(redone[d.Template], d)
	}
	for _, d := range r.outcome.replaced {
		counterpart := d.Among(redone[d.Template])
		if counterpart == nil || d.Broken() || counterpart.Text == d.Text {
			continue
		}
		hadProblem := map[string]bool{}
		for _, p := range t.problems[d] {
			hadProblem[p.Path.String()] = true
		}
		for path, before := range fieldpath.Walk(d.Object()) {
			after, present := path.Get(counterpart.Object())
			if present && follows(before, after, s.Suggestion, r.values == nil) && !hadProblem[path.String()] {
				return false
			}
		}
	}
	return true
}

// follows tells a field that went along with the edit from one that is random, or holds the
// time or a checksum. A respelt value is meant to reach all its readers.
func follows(before, after any, suggestion string, inTemplate bool) bool {
	was, wasScalar := fieldpath.Text(before)
	is, isScalar := fieldpath.Text(after)
	if !wasScalar || !isScalar || before == after {
		return false
	}
	bare := func(text string) string {
		return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '"' }), "")
	}
	return bare(was) == bare(is) || inTemplate && suggestion != "" && is == suggestion
}

// changesOnlyItsKey reads a values file with and without an edit. A trial only changes the
// one key, while the edit may also reach an alias of it, or repeat a key of the file.
func (t *trials) changesOnlyItsKey(r *repair) bool {
	text := r.edit.File.Text
	t.budget -= 2 * len(text)
	before, repeatedBefore, err := yamldoc.Read(text)
	if err != nil { // it has several documents
		return !strings.Contains(text, "&")
	}
	after, repeatedAfter, err := yamldoc.Read(text[:r.edit.Start] + r.edit.NewText + text[r.edit.End:])
	return err == nil && len(repeatedAfter) <= len(repeatedBefore) && differences(before, after) <= r.changes
}

// differences counts the keys that were added, removed or changed.
func differences(before, after any) (count int) {
	_, isScalar := fieldpath.Text(before)
	if reflect.TypeOf(before) != reflect.TypeOf(after) || isScalar && before != after {
		return 1
	}
	for step, was := range fieldpath.Children(before) {
		if is, present := (fieldpath.Path{step}).Get(after); present {
			count += differences(was, is)
		} else {
			count++
		}
	}
	for step := range fieldpath.Children(after) {
		if _, present := (fieldpath.Path{step}).Get(before); !present {
			count++
		}
	}
	return count
}

// delivers reports whether the outcome has what the repair promises.
func (d *diagnosis) delivers(s *symptom, r *repair) bool {
	after := r.outcome.document.Object()
	if r.yields == nil {
		return true
	}
	for path, field := range fieldpath.Walk(after) {
		if field == nil || !similar(r.yields, field) {
			continue
		}
		before, _ := path.Get(s.traced.Object())
		if !r.mustArrive || path.Field() == s.Path.Field() && !similar(r.yields, before) && d.declares(after, path) {
			return true
		}
	}
	return false
}
