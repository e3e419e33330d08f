package diagnose

import (
	"cmp"
	"regexp"
	"strings"

	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// syntax is the white space, marks and functions that repairs add.
var syntax = regexp.MustCompile(`^(?:[\s{}|:-]|\b(?:n?indent +\d+|n?indent|quote|toYaml|toString|b64enc)\b)*$`)

// addFix gives a finding the repair's edit. In a Secret it is cut down to the words that change,
// as a fix that repeats any of a Secret's text cannot be shown.
func (r *repair) addFix(f *finding.Finding, s *symptom, from supply) {
	if r.edit.File.Downloaded && from.fromOutside() && r.intent != relayout {
		f.Hint = joinHints(f.Hint, downloadedHint)
		return // the dependency may well be right for the values that it expects
	}
	edit, ours := r.edit, r.ours
	if s.inSecret && !ours {
		edit = narrowed(edit)
		ours = syntax.MatchString(edit.NewText)
	}
	if _, possible := edit.InWritten(); !possible && r.moves {
		f.Hint = cmp.Or(s.Hint, f.Hint) // the user's lines are laid out otherwise
	}
	setFix(f, edit)
	f.Fix.Moves, f.Fix.Suggested = r.moves, ours
}

const downloadedHint = "the file is a copy of a dependency, so correct it at its source"

// setFix is the one way for an edit to become a fix. If the file must not be edited, the hint says why.
func setFix(f *finding.Finding, edit renderer.Edit) {
	switch file := edit.Written().File; {
	case file == nil:
	case isEncrypted(file):
		f.Hint = joinHints(f.Hint, "the file is encrypted, so edit it with sops")
	case file.Downloaded:
		f.Hint = joinHints(f.Hint, downloadedHint)
		f.Fix = finding.NewFix(edit)
		f.Fix.Downloaded = true
	default:
		f.Fix = finding.NewFix(edit)
	}
}

// isEncrypted recognises a file that SOPS has signed, whose signature any edit would break. The
// helm-secrets plugin hands us such a file decrypted, under a URL of its own.
func isEncrypted(file *renderer.File) bool {
	scheme, _, isURL := strings.Cut(file.Path, "://")
	return isURL && strings.HasPrefix(scheme, "secrets") || strings.Contains(file.Text, "ENC[AES256_GCM,")
}

func joinHints(first, second string) string {
	if first == "" {
		return second
	}
	if strings.HasSuffix(first, "?") {
		return first + " " + strings.ToUpper(second[:1]) + second[1:]
	}
	return first + "; " + second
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
