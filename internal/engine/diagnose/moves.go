package diagnose

import (
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/engine/admission"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// Almost any error goes away once its lines are moved into a map of labels, or into a text. The
// check of meaning cannot rule that out, because a move is meant to change the document. So this
// file asks whether the document itself shows that the lines belong at the new place.

// isLikelyMove judges an edit that moves lines, and that has been seen to end the symptom.
func (d *diagnosis) isLikelyMove(s *symptom, from supply, r *repair, o outcome) bool {
	if foldsLines(s.traced, o.document) {
		return false
	}
	if r.unaligns && from.isUsersText() {
		return false // the action is right, and the edit would make up for the user's lines
	}
	if s.Document.Broken() || r.restores { // there is no earlier reading to hold it against
		return !r.moves || !refusesMovedLine(s.traced, o)
	}
	before, after := s.traced.Object(), o.document.Object()
	gained := d.Checker.Validator.CountFields(after) - d.Checker.Validator.CountFields(before)
	emptied := countEmpty(after) - countEmpty(before)
	irregular := irregularities(o.document.Text) - irregularities(s.traced.Text)
	// Only the layout itself can show that lines are not where they were meant to be.
	misplaced := irregular < 0 || emptied < 0 || r.aligns
	switch {
	case irregular > 0, d.trials.leavesUnchecked(s, o):
		return false
	case gained < 0 && !s.structural(), gained <= 0 && s.Known == validate.AtAnotherPlace:
		return false // it hides the field
	case r.moves && !misplaced && gained <= 0 && s.losesContent(after):
		return false
	case r.moves && s.Rule == rule.DuplicateKey && emptied > 0:
		return false // it parts a repeated key from its block
	case r.moves && s.repeatsValue():
		return misplaced // a line that is written twice is seldom meant for another place
	case d.movesValidField(before, after):
		return misplaced && gained >= 0
	case !s.AtKey && s.Rule != validate.MissingField && !d.declares(before, s.Path[:min(len(s.Path), 1)]):
		return misplaced // in a custom resource, the field may be a valid one
	case from.printedWhole() || from.isUsersText():
		// The shape is the value's, unless the template is seen to misplace it.
		return emptied <= 0 && (misplaced || gained > 0 && from.sources[0].setting.Setter != renderer.User)
	}
	return true
}

// refusesMovedLine reports whether the first line that an edit has moved is an error at its new place.
func refusesMovedLine(before *renderer.Document, o outcome) bool {
	text := o.document.Text
	start := changedSpan(before.Text, text).Start
	start += len(text[start:]) - len(strings.TrimLeft(text[start:], " \t\r\n"))
	return slices.ContainsFunc(o.problems, func(p judge.Problem) bool {
		if p.Document != o.document || !p.Refused() || p.Stage != admission.None || isStructural(p.Problem) {
			return false // the ranking deals with errors of shape
		}
		return lineStart(text, o.document.Find(p.Path).Key.Start) == lineStart(text, start)
	})
}

// changedSpan returns the part of a text between the start and the end that it shares with an earlier one.
func changedSpan(before, after string) renderer.Span {
	start, tail := 0, 0
	shortest := min(len(before), len(after))
	for start < shortest && before[start] == after[start] {
		start++
	}
	for tail < shortest-start && before[len(before)-1-tail] == after[len(after)-1-tail] {
		tail++
	}
	return renderer.Span{Start: start, End: len(after) - tail}
}

// losesContent reports whether a field is gone from the object or has another value, wherever it
// now stands. That happens when lines vanish into a text, or when a key is parted from its block.
func (s *symptom) losesContent(after map[string]any) bool {
	type entry struct {
		key string
		// text is empty for a map or a list.
		text string
	}
	left := map[entry]int{}
	for path, value := range fieldpath.Walk(after) {
		if value != nil {
			left[entry{path.Field(), scalarText(value)}]++
		}
	}
	for path, value := range fieldpath.Walk(s.traced.Object()) {
		text, isScalar := fieldpath.Text(value)
		isAtFault := isScalar && !s.AtKey && slices.Equal(path, s.Path)
		if value == nil || isAtFault {
			continue
		}
		field := entry{path.Field(), text}
		if left[field]--; left[field] < 0 {
			return true
		}
	}
	return false
}

// repeatsValue reports whether the symptom is a key that stands twice with one value.
func (s *symptom) repeatsValue() bool {
	return s.Rule == rule.DuplicateKey && slices.ContainsFunc(s.traced.Duplicates(), func(d yamldoc.Duplicate) bool {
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

func countEmpty(object map[string]any) (count int) {
	for _, value := range fieldpath.Walk(object) {
		if value == nil || value == "" {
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
	changed := changedSpan(before.Text, after.Text)
	start, end := changed.Start, lineEnd(after.Text, changed.End) // an indent changes how its whole line is read
	for path, value := range fieldpath.Walk(after.Object()) {
		if text, _ := value.(string); !strings.Contains(text, " ") {
			continue
		}
		span := after.Find(path).Value
		written := after.Text[span.Start:span.End]
		if span.End < start || span.Start > end || !strings.Contains(written, "\n") || strings.ContainsAny(written[:1], "|>") {
			continue
		}
		first := yamldoc.ContentLines(lineAt(after.Text, span.Start))[0]
		startsLine := span.Start == lineStart(after.Text, span.Start)+first.Indent
		if was, _ := path.Get(before.Object()); was != value && (startsLine || len(first.Text) <= wrapColumn) {
			return true
		}
	}
	return false
}
