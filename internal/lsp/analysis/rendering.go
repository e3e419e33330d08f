package analysis

import (
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/inspect"
	"helm-validate/internal/engine/redact"
)

// mostRenderings bounds what is told of a line in a helper with many callers.
const mostRenderings = 5

// renderings say what the line prints.
func (v view) renderings() (sections []Section) {
	switch {
	case !v.line.InTemplate || v.line.Unknown:
		return nil
	case len(v.line.Runs) == 0:
		return []Section{{Title: "Not rendered with these values"}}
	}
	var texts []string
	for _, run := range v.line.Runs {
		if text := v.printed(run); strings.TrimSpace(text) != "" && !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	for i, text := range texts[:min(len(texts), mostRenderings)] {
		title := "Renders as"
		if i > 0 {
			title = "And as"
		}
		sections = append(sections, Section{Title: title, YAML: shortened(text)})
	}
	if more := len(texts) - mostRenderings; more > 0 {
		sections = append(sections, Section{Title: fmt.Sprintf("And in %d more ways", more)})
	} else if len(texts) == 0 {
		return []Section{{Title: "Prints nothing"}}
	}
	return sections
}

// printed returns the output of a run, without secrets, and without the blank lines that
// trimming and loops leave.
func (v view) printed(run inspect.Run) string {
	var output strings.Builder
	for _, piece := range run.Pieces {
		output.WriteString(v.withoutSecrets(piece))
	}
	var lines []string
	for line := range strings.Lines(v.Redactor.Text(output.String())) {
		if line = strings.TrimRight(line, " \t\r\n"); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

// withoutSecrets masks all that an action prints into a Secret, or makes of a private value.
func (v view) withoutSecrets(piece inspect.Piece) string {
	text := piece.Text
	if piece.Literal || strings.TrimSpace(text) == "" {
		return text
	}
	maskAll := text[:len(text)-len(strings.TrimLeft(text, " \n"))] + redact.Mask
	if slices.ContainsFunc(piece.Within, func(e inspect.Excerpt) bool { return redact.InSecretData(e.Text, e.Start, e.End) }) {
		return maskAll
	}
	var private []string
	for _, key := range piece.Inputs("") {
		value, _ := key.Get(v.Release.Values())
		for inner, part := range fieldpath.Walk(value) {
			if secret, _ := fieldpath.Text(part); v.Redactor.IsPrivate(key.Join(inner), part) {
				private = append(private, secret)
			}
		}
	}
	slices.SortFunc(private, func(a, b string) int { return len(b) - len(a) }) // one may hold another
	for _, secret := range private {
		if !strings.Contains(piece.Text, secret) { // it may be there in another form
			return maskAll
		}
		text = strings.ReplaceAll(text, secret, redact.Mask)
	}
	return text
}
