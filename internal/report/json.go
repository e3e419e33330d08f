package report

import (
	"encoding/json"
	"io"

	"helm-validate/internal/finding"
)

// jsonReport writes the format that docs/report.schema.json describes.
func jsonReport(w io.Writer, report finding.Report, _ Style) {
	report.Findings = append([]finding.Finding{}, report.Findings...)
	writeJSON(w, report)
}

func writeJSON[T any](w io.Writer, document T) {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(document)
}
