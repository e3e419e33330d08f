// Package redact keeps out of a report the data of Secrets, the values that fed it, and what
// was given with --set. When in doubt it leaves the place and takes the text.
package redact

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/base/gotemplate"
	"helm-validate/internal/engine/finding"
)

// A Redactor hides the secrets of one job.
type Redactor struct {
	// secrets are hidden wherever they show. A flag's text is often a common word such as
	// NodePort, so it is only hidden where it may have come from that flag. The flags in
	// objects' names are in most messages.
	secrets, flags, flagsInNames matcher
	// data are the texts in Secrets.
	data []string
}

// Redactor returns one for all that has been gathered.
func (s *Secrets) Redactor() *Redactor {
	defer s.lock()()
	public := occurring(s.flags, s.public)
	inNames := occurring(slices.DeleteFunc(slices.Clone(s.flags), func(text string) bool { return public[text] }), s.names)
	return &Redactor{newMatcher(s.texts()), newMatcher(append(linesOf(s.flags), s.flags...)), newMatcher(slices.Collect(maps.Keys(inNames))), slices.Collect(maps.Keys(s.data))}
}

// Text is for an error, which may quote anything.
func (r *Redactor) Text(text string) string { return r.flags.hide(r.secrets.hide(text)) }

// Resource hides what is private in a name.
func (r *Redactor) Resource(resource finding.Resource) finding.Resource {
	resource.Name, resource.Namespace = r.everywhere(resource.Name), r.everywhere(resource.Namespace)
	return resource
}

func (r *Redactor) everywhere(text string) string { return r.flagsInNames.hide(r.secrets.hide(text)) }

// Report hides what is private in all parts of a report.
func (r *Redactor) Report(report finding.Report) finding.Report {
	report.Findings, report.Hidden = each(report.Findings, r.Finding), each(report.Hidden, r.Finding)
	for i := range report.Resources {
		report.Resources[i].Resource = r.Resource(report.Resources[i].Resource)
	}
	for i := range report.Notes {
		report.Notes[i].Text = r.everywhere(report.Notes[i].Text)
	}
	return report
}

// Finding returns a copy that is safe to print.
func (r *Redactor) Finding(f finding.Finding) finding.Finding {
	own := newMatcher(r.privateTexts(f))
	hide := func(text string) string { return own.hide(r.everywhere(text)) }
	if f.Exposure.InSecret {
		maskSecret(&f)
	}
	if f.Message = hide(f.Message); f.Exposure.Untraced {
		f.Message = r.flags.hide(f.Message)
	}
	f.Hint, f.Path, f.Reproduce = r.flagsInNames.hideInSource(r.secrets.hideInSource(f.Hint)), hide(f.Path), r.Text(f.Reproduce)
	f.Resource, f.AlsoIn = r.Resource(f.Resource), each(f.AlsoIn, r.Resource)
	f.Rendered = each(f.Rendered, func(line string) string { return r.flags.hide(hide(line)) })
	f.Snippet = changeSnippet(f.Snippet, r.secrets.hideInSource)
	if r.secrets.hideInSource(f.Fix.Text) != f.Fix.Text {
		f.Fix = finding.Fix{}
	}
	f.Exposure = finding.Exposure{}
	return f
}

var quoted = regexp.MustCompile(`"(?:\\.|[^"\\])*"`)

// privateTexts returns what is private in one finding alone: all that became of a private value.
func (r *Redactor) privateTexts(f finding.Finding) []string {
	texts := slices.Clone(f.Exposure.Texts)
	for _, input := range f.Exposure.Inputs {
		if input.Flag && input.AtFault {
			texts = append(texts, input.Value) // however short
		}
		isPrivate := input.Flag || f.Exposure.InSecret && f.Exposure.Untraced || r.secrets.occursIn(input.Value)
		if !isPrivate || len(input.Value) < shortest || !isTelling(input.Value) {
			continue
		}
		forms := []string{input.Value}
		for _, form := range input.Forms {
			if !strings.Contains(form, input.Value) { // else hiding the value is enough
				forms = append(forms, strings.Trim(form, "\"' \n"))
			}
		}
		// A parser quotes only the piece that it stumbles over.
		for _, piece := range quoted.FindAllString(f.Message, -1) {
			if piece, _ = strconv.Unquote(piece); f.Exposure.Untraced && strings.Contains(input.Value, piece) {
				forms = append(forms, piece)
			}
		}
		texts = slices.Concat(texts, long(forms), linesOf(forms))
	}
	return texts
}

// maskSecret leaves, of the lines of a Secret, only the one at fault, without its value.
func maskSecret(f *finding.Finding) {
	f.Rendered = nil
	f.Snippet.Lines = f.Snippet.Lines[max(len(f.Snippet.Lines)-1, 0):]
	f.Snippet = changeSnippet(f.Snippet, maskLine)
	if text := strings.TrimSpace(f.Fix.Text); maskLine(text) != text && !f.Fix.Suggested {
		f.Fix = finding.Fix{}
	}
	f.Hint = gotemplate.Action.ReplaceAllStringFunc(f.Hint, maskAction)
}

// changeSnippet marks the whole value of a line that it changes, as the old offsets mean nothing there.
func changeSnippet(s finding.Snippet, change func(line string) string) finding.Snippet {
	lines := each(s.Lines, change)
	if last := len(lines) - 1; last >= 0 && lines[last] != s.Lines[last] {
		s.From, s.To = min(s.From, len(linePrefix.FindString(lines[last]))), len(lines[last])
	}
	s.Lines = lines
	return s
}

func each[T any](items []T, change func(T) T) (changed []T) {
	for _, item := range items {
		changed = append(changed, change(item))
	}
	return changed
}
