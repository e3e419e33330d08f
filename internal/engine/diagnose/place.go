package diagnose

import (
	"cmp"
	"regexp"
	"strings"

	"helm-validate/internal/base/textfile"
	"helm-validate/internal/engine/ignore"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// place sets a finding's location, callers and snippet, and applies any ignore comment on those lines.
func place(f *finding.Finding, origin renderer.Origin) {
	if origin.File == nil {
		return
	}
	written := origin.Written()
	origin.Place, f.Location = written.Place, finding.LocationOf(written.Place)
	f.Location.Approximate = origin.Approximate || written.Approximate
	f.Exposure.Source = origin.Place
	line := origin.Line()
	f.Snippet = finding.Snippet{
		Lines: []string{line.Text()},
		From:  min(origin.Start, line.End) - line.Start, To: min(origin.End, line.End) - line.Start,
	}
	if f.Location.Line > 1 {
		f.Snippet.Lines = []string{origin.File.Line(f.Location.Line - 1).Text(), line.Text()}
	}
	for _, caller := range origin.Callers {
		f.Callers = append(f.Callers, finding.LocationOf(caller))
		ignoreByComment(f, caller)
	}
	ignoreByComment(f, origin.Place)
}

// ignoreByComment hides a finding if a comment at p ignores its rule.
func ignoreByComment(f *finding.Finding, p renderer.Place) {
	if p.File != nil && ignore.ByComment(p, f.Rule) {
		f.Visibility = finding.Ignored
	}
}

// Placed completes a finding whose cause the caller already knows. It adds origin as the location in a template,
// setting as the value at fault, and edit as the fix. Any of the three may be the zero value.
func Placed(f finding.Finding, origin renderer.Origin, setting renderer.Setting, edit textfile.Edit) finding.Finding {
	place(&f, origin)
	if setting.Key != nil {
		f.Value = finding.ValueOf(setting)
	}
	if line := setting.Line(); line.File != nil && origin.File == nil {
		f.Location = finding.LocationOf(line)
	}
	ignoreByComment(&f, setting.Line())
	setFix(&f, edit)
	return f
}

// locateInOutput locates a problem in a document whose template is known only by name. It returns the line in the
// rendered document, which matches the template's line only for simple templates.
func locateInOutput(lp *locatedProblem) finding.Location {
	before := strings.TrimLeft(lp.traced.Text[:lp.span.Start], "\r\n")
	if strings.HasPrefix(before, "# Source: ") {
		_, before, _ = strings.Cut(before, "\n")
	}
	file := &renderer.File{Path: lp.traced.Template, Text: before + " "}
	location := finding.LocationOf(renderer.Place{File: file, Start: len(before)})
	location.Approximate = true
	return location
}

// syntax matches text that consists only of the white space, punctuation and functions that repairs add.
var syntax = regexp.MustCompile(`^(?:[\s{}|:-]|\b(?:n?indent +\d+|n?indent|quote|toYaml|toString|b64enc)\b)*$`)

// addFix makes the repair's edit the finding's fix. In a Secret, the edit is narrowed to the words that change,
// because a fix that repeats the Secret's text could not be shown.
func (r *repair) addFix(f *finding.Finding, lp *locatedProblem, from valueSources) {
	if r.edit.File.Downloaded && from.setAboveSubchart() && r.intent != relayout {
		f.Hint = joinHints(f.Hint, downloadedHint)
		return // the dependency is probably correct for the values that it expects
	}
	edit, suggested := r.edit, r.hasNoUserText
	if lp.inSecret && !suggested {
		edit = narrowed(edit)
		suggested = syntax.MatchString(edit.NewText)
	}
	if _, possible := edit.InWritten(); !possible && r.layoutOnly {
		f.Hint = cmp.Or(lp.Hint, f.Hint) // the hint describes generated text, whose layout differs from the user's
	}
	setFix(f, edit)
	f.Fix.LayoutOnly, f.Fix.HasNoUserText = r.layoutOnly, suggested
}

const downloadedHint = "the file belongs to a downloaded dependency, so fix it in that chart"

// setFix makes edit the finding's fix; all fixes are set here. If the file must not be edited, setFix
// adds the reason to the hint.
func setFix(f *finding.Finding, edit textfile.Edit) {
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

// isEncrypted reports whether SOPS has encrypted a file, so that any edit would break its signature. The
// helm-secrets plugin passes such a file to us decrypted, under a secrets:// URL.
func isEncrypted(file *renderer.File) bool {
	scheme, _, isURL := strings.Cut(file.Path, "://")
	return isURL && strings.HasPrefix(scheme, "secrets") || strings.Contains(file.Text, "ENC[AES256_GCM,")
}

// joinHints appends a second sentence to a hint, which may be empty.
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

// narrowed shrinks an edit by dropping the unchanged words at its start and end.
func narrowed(edit textfile.Edit) textfile.Edit {
	before, after := token.FindAllString(edit.Text(), -1), token.FindAllString(edit.NewText, -1)
	for len(before) > 0 && len(after) > 0 && before[0] == after[0] {
		edit.Start += len(before[0])
		before, after = before[1:], after[1:]
	}
	for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
		edit.End -= len(before[len(before)-1])
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	edit.NewText = strings.Join(after, "")
	return edit
}
