package diagnose

import (
	"regexp"
	"strings"

	"helm-validate/internal/engine/finding"
	"helm-validate/renderer"
)

// syntax is the white space, marks and functions that repairs add.
var syntax = regexp.MustCompile(`^(?:[\s{}|:-]|\b(?:n?indent +\d+|n?indent|quote|toYaml|toString|b64enc)\b)*$`)

// fix describes the edit. In a Secret it is cut down to the words that change, as a fix that
// repeats any of a Secret's text cannot be shown.
func (r *repair) fix(s *symptom) finding.Fix {
	edit, ours := r.edit, r.ours
	if s.inSecret && !ours {
		edit = narrowed(edit)
		ours = syntax.MatchString(edit.NewText)
	}
	fix := fixOf(edit)
	fix.Moves, fix.Suggested = r.moves, ours
	return fix
}

var token = regexp.MustCompile(`(?s)n?indent +\d+|\w+|.`)

// narrowed leaves out of an edit the words that stay at its start and its end.
func narrowed(edit renderer.Edit) renderer.Edit {
	before, after := token.FindAllString(edit.Text(), -1), token.FindAllString(edit.NewText, -1)
	for len(before) > 0 && len(after) > 0 && before[0] == after[0] {
		edit.Start, before, after = edit.Start+len(before[0]), before[1:], after[1:]
	}
	for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
		edit.End, before, after = edit.End-len(before[len(before)-1]), before[:len(before)-1], after[:len(after)-1]
	}
	edit.NewText = strings.Join(after, "")
	return edit
}
