package analysis

import (
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/inspect"
)

// maxRenderings limits the outputs shown for a line in a helper with many callers.
const maxRenderings = 5

// renderings returns the hover sections that show what the line prints.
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
	for i, text := range texts[:min(len(texts), maxRenderings)] {
		title := "Renders as"
		if i > 0 {
			title = "And as"
		}
		sections = append(sections, Section{Title: title, YAML: shortened(text)})
	}
	if more := len(texts) - maxRenderings; more > 0 {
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
		output.WriteString(v.Redactor.Piece(piece))
	}
	var lines []string
	for line := range strings.Lines(v.Redactor.Text(output.String())) {
		if line = strings.TrimRight(line, " \t\r\n"); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}
