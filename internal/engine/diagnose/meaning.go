package diagnose

import (
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// That a document validates after an edit does not show that its author meant that edit.
// Almost any error goes away once its lines are moved into a map of labels, or a text.

// keepsMeaning judges an edit that moves lines, and that has been seen to end the symptom.
func (d *diagnosis) keepsMeaning(s *symptom, from supply, r *repair, o outcome) bool {
	if foldsLines(s.traced, o.document) {
		return false
	} else if s.Document.Broken() || r.restores {
		return true // there is no earlier reading to hold it against
	}
	before, after := s.traced.Object(), o.document.Object()
	gained := d.Checker.Validator.CountFields(after) - d.Checker.Validator.CountFields(before)
	emptied := countNulls(after) - countNulls(before)
	irregular := irregularities(o.document.Text) - irregularities(s.traced.Text)
	// Only the layout itself can show that lines are not where they were meant to be.
	misplaced := irregular < 0 || emptied < 0 || r.aligns
	switch {
	case irregular > 0, d.trials.leavesUnchecked(s, o):
		return false
	case gained < 0 && !s.structural(), gained <= 0 && s.Known == validate.AtAnotherPlace:
		return false // it hides the field
	case r.moves && s.Rule == rule.DuplicateKey && emptied > 0:
		return false // it parts a repeated key from its block
	case r.moves && s.repeatsValue():
		return misplaced // a line that is written twice is seldom meant for another place
	case d.movesValidField(before, after):
		return misplaced && gained >= 0
	case !s.AtKey && s.Rule != validate.MissingField && !d.declares(before, s.Path[:min(len(s.Path), 1)]):
		return misplaced // in a custom resource, the field may be a valid one
	case from.printedWhole():
		// The shape is the value's, unless the template is seen to misplace it.
		return emptied <= 0 && (misplaced || gained > 0 && from.sources[0].setting.Setter != renderer.User)
	}
	return true
}

// repeatsValue reports whether the symptom is a key that stands twice with one value.
func (s *symptom) repeatsValue() bool {
	return s.Rule == rule.DuplicateKey && slices.ContainsFunc(s.traced.Duplicates(), func(d renderer.Duplicate) bool {
		return d.Equal && slices.Equal(d.Path, s.Path)
	})
}

// leavesUnchecked reports whether an edit makes the object one that has no schema.
func (t *trials) leavesUnchecked(s *symptom, o outcome) bool {
	for _, p := range o.problems {
		if p.Document == o.document && p.Rule == validate.Unchecked && p.Document.Head().Kind+p.Document.Head().APIVersion != s.traced.Head().Kind+s.traced.Head().APIVersion {
			return true
		}
	}
	return false
}

// movesValidField reports whether a field that the kind declares is no longer at its place.
func (d *diagnosis) movesValidField(before, after map[string]any) bool {
	left := map[string]int{}
	for path := range fieldpath.Walk(after) {
		left[inAnyItem(path).String()]++
	}
	for path := range fieldpath.Walk(before) {
		place := inAnyItem(path)
		if left[place.String()]--; left[place.String()] < 0 && !path[len(path)-1].InList && d.declares(before, place) {
			return true
		}
	}
	return false
}

// inAnyItem makes all indexes 0, since an item that comes or goes renumbers the others.
func inAnyItem(path renderer.Path) renderer.Path {
	path = slices.Clone(path)
	for i := range path {
		path[i].Index = 0
	}
	return path
}

// declares reports whether the object's kind has a field at the path.
func (d *diagnosis) declares(object map[string]any, path renderer.Path) bool {
	head := map[string]any{"apiVersion": object["apiVersion"], "kind": object["kind"]}
	if len(path) == 1 {
		if _, inHead := head[path.Field()]; inHead {
			return true
		}
	}
	with := path.With(head, nil)
	count := func(object any) int { return d.Checker.Validator.CountFields(fieldpath.As[map[string]any](object)) }
	return count(with) > count(path.Without(with))
}

func countNulls(object map[string]any) (count int) {
	for _, value := range fieldpath.Walk(object) {
		if value == nil {
			count++
		}
	}
	return count
}

// wrapColumn is the width beyond which toYaml continues a text on the next line.
const wrapColumn = 80

// foldsLines reports whether, among the lines that an edit changed, some are now read as
// one line of text. That is how YAML reads the lines of a script that has no | above it.
func foldsLines(before, after *renderer.Document) bool {
	start, tail := 0, 0
	shortest := min(len(before.Text), len(after.Text))
	for start < shortest && before.Text[start] == after.Text[start] {
		start++
	}
	for tail < shortest-start && before.Text[len(before.Text)-1-tail] == after.Text[len(after.Text)-1-tail] {
		tail++
	}
	for path, value := range fieldpath.Walk(after.Object()) {
		if text, _ := value.(string); !strings.Contains(text, " ") {
			continue
		}
		span := after.Find(path).Value
		written := after.Text[span.Start:span.End]
		if span.End < start || span.Start > len(after.Text)-tail || !strings.Contains(written, "\n") || strings.ContainsAny(written[:1], "|>") {
			continue
		}
		first := yamldoc.Outline(lineAt(after.Text, span.Start))[0]
		startsLine := span.Start == lineStart(after.Text, span.Start)+first.Indent
		if was, _ := path.Get(before.Object()); was != value && (startsLine || len(first.Text) <= wrapColumn) {
			return true
		}
	}
	return false
}
