package diagnose

import (
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/engine/admission"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// Almost any error goes away if its lines are moved into a map of labels or into a block scalar. The check for side
// effects cannot rule such a move out, because a move is meant to change the document. This file therefore looks for
// evidence in the document that the lines belong at the new place.

// isLikelyMove reports whether a layout repair that removes the problem is what the author probably meant.
func (d *diagnosis) isLikelyMove(lp *locatedProblem, from valueSources, r *repair, o outcome) bool {
	if foldsLines(lp.traced, o.document) {
		return false
	}
	if r.unaligns && from.isUsersText() {
		return false // the action is correct, and the edit would only compensate for the user's text
	}
	if lp.Document.Broken() || r.restores { // there is no parsed object to compare with
		return !r.layoutOnly || !isMovedLineInvalid(lp.traced, o)
	}
	before, after := lp.traced.Object(), o.document.Object()
	gained := d.Checker.Validator.CountFields(after) - d.Checker.Validator.CountFields(before)
	emptied := countEmpty(after) - countEmpty(before)
	irregular := irregularities(o.document.Text) - irregularities(lp.traced.Text)
	// misplaced is the evidence, from the layout alone, that the lines were in the wrong place.
	misplaced := irregular < 0 || emptied < 0 || r.aligns
	switch {
	case irregular > 0, o.losesSchema(lp):
		return false
	case gained < 0 && !lp.structural(), gained <= 0 && lp.Exists == validate.AtAnotherPlace:
		return false // the edit hides the field instead of fixing it
	case r.layoutOnly && !misplaced && gained <= 0 && lp.losesContent(after):
		return false
	case r.layoutOnly && lp.Rule == rule.DuplicateKey && emptied > 0:
		return false // the edit separates a duplicate key from its block
	case r.layoutOnly && lp.repeatsValue():
		return misplaced // a line that is repeated exactly is rarely meant for another place
	case d.movesValidField(before, after):
		// Move a field that was valid in its old place only if the layout shows that it was misplaced.
		return misplaced && gained >= 0
	case !lp.AtKey && lp.Rule != validate.MissingField && !d.declares(before, firstN(lp.Path, 1)):
		return misplaced // in a custom resource, the field may be valid where it is
	case from.printedWhole() || from.isUsersText():
		// The structure comes from a value, so accept the move only if there is evidence that the template misplaces
		// it.
		return emptied <= 0 && (misplaced || gained > 0 && from.sources[0].setting.Setter != renderer.User)
	}
	return true
}

// isMovedLineInvalid reports whether the first line that an edit moved has an error at its new place.
func isMovedLineInvalid(before *renderer.Document, o outcome) bool {
	text := o.document.Text
	start := changedSpan(before.Text, text).Start
	start += len(text[start:]) - len(strings.TrimLeft(text[start:], " \t\r\n"))
	return slices.ContainsFunc(o.problems, func(p judge.Problem) bool {
		if p.Document != o.document || !p.Refused() || p.Stage != admission.None || isStructural(p.Problem) {
			return false // rank already accounts for structural errors
		}
		return lineStart(text, o.document.Find(p.Path).Key.Start) == lineStart(text, start)
	})
}

// changedSpan returns the part of after that differs from before: what is left without their common prefix and
// suffix.
func changedSpan(before, after string) renderer.Span {
	start := textfile.CommonLength(before, after)
	return renderer.Span{Start: start, End: len(after) - commonSuffixLength(before[start:], after[start:])}
}

func commonSuffixLength(a, b string) (length int) {
	for length < min(len(a), len(b)) && a[len(a)-1-length] == b[len(b)-1-length] {
		length++
	}
	return length
}

// losesContent reports whether a field of the object is missing from after, at any path, or has another value
// there. That happens when lines become part of a string, or when a key is separated from its block.
func (lp *locatedProblem) losesContent(after map[string]any) bool {
	type entry struct{ key, text string } // text is empty for a map or a list
	left := map[entry]int{}
	for path, value := range fieldpath.Walk(after) {
		if value != nil {
			left[entry{path.Field(), fieldpath.String(value)}]++
		}
	}
	for path, value := range fieldpath.Walk(lp.traced.Object()) {
		text, isScalar := fieldpath.Text(value)
		isAtFault := isScalar && !lp.AtKey && slices.Equal(path, lp.Path)
		if value == nil || isAtFault {
			continue
		}
		field := entry{path.Field(), text}
		left[field]--
		if left[field] < 0 {
			return true
		}
	}
	return false
}

// repeatsValue reports whether the problem is a duplicate key that has the same value both times.
func (lp *locatedProblem) repeatsValue() bool {
	return lp.Rule == rule.DuplicateKey && slices.ContainsFunc(lp.traced.Duplicates(), func(d yamldoc.Duplicate) bool {
		return d.Equal && slices.Equal(d.Path, lp.Path)
	})
}

// losesSchema reports whether an edit changes the object's kind or apiVersion to one without a schema.
func (o outcome) losesSchema(lp *locatedProblem) bool {
	before, after := lp.traced.Head(), o.document.Head()
	isUnchecked := func(p judge.Problem) bool { return p.Document == o.document && p.Rule == validate.Unchecked }
	isOtherType := before.Kind != after.Kind || before.APIVersion != after.APIVersion
	return isOtherType && slices.ContainsFunc(o.problems, isUnchecked)
}

// movesValidField reports whether an edit removes a field from a place where the schema declares it.
func (d *diagnosis) movesValidField(before, after map[string]any) bool {
	left := map[string]int{}
	for path := range fieldpath.Walk(after) {
		left[path.InFirstItems().String()]++
	}
	for path := range fieldpath.Walk(before) {
		place := path.InFirstItems()
		left[place.String()]--
		if left[place.String()] < 0 && !path[len(path)-1].InList && d.declares(before, place) {
			return true
		}
	}
	return false
}

// declares reports whether the schema of the object's kind has a field at path.
func (d *diagnosis) declares(object map[string]any, path renderer.Path) bool {
	head := map[string]any{"apiVersion": object["apiVersion"], "kind": object["kind"]}
	if _, inHead := head[path.Field()]; inHead && len(path) == 1 {
		return true
	}
	with := path.With(head, nil)
	count := func(object any) int { return d.Checker.Validator.CountFields(fieldpath.As[map[string]any](object)) }
	return count(with) > count(path.Without(with))
}

// countEmpty counts the fields that are null or "".
func countEmpty(object map[string]any) (count int) {
	for _, value := range fieldpath.Walk(object) {
		if value == nil || value == "" {
			count++
		}
	}
	return count
}

// wrapColumn is the column after which toYaml wraps a long string.
const wrapColumn = 80

// foldsLines reports whether YAML now joins some of the edited lines into one string, as it does with the lines of
// a script that has no | above it.
func foldsLines(before, after *renderer.Document) bool {
	changed := changedSpan(before.Text, after.Text)
	start, end := changed.Start, lineEnd(after.Text, changed.End) // an indent changes how its whole line is read
	for path, value := range fieldpath.Walk(after.Object()) {
		if text, _ := value.(string); !strings.Contains(text, " ") {
			continue
		}
		span := after.Find(path).Value
		written := after.Text[span.Start:span.End]
		isEdited := span.End >= start && span.Start <= end
		if !isEdited || !strings.Contains(written, "\n") || strings.ContainsAny(written[:1], "|>") {
			continue
		}
		first := yamldoc.ContentLines(lineAt(after.Text, span.Start))[0]
		startsLine := span.Start == lineStart(after.Text, span.Start)+first.Indent
		if path.At(before.Object()) != value && (startsLine || len(first.Text) <= wrapColumn) {
			return true
		}
	}
	return false
}
