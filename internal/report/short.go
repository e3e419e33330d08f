package report

import (
	"fmt"
	"io"

	"helm-validate/internal/finding"
)

// short writes one line for each finding, in the form that editors read from compilers.
func short(w io.Writer, report finding.Report, style Style) {
	for _, f := range shown(report, style) {
		if f.Hint != "" {
			f.Message += " (" + f.Hint + ")"
		}
		if note := usage(f); note != "" {
			f.Message += " (" + note + ")"
		}
		fmt.Fprintln(w, headline(f, style))
	}
	closing(w, report, style)
}
