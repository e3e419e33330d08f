package renderer

import (
	"strings"

	"helm-validate/renderer/internal/trace"
)

// Reparsed returns what helpers printed for the document's template to read with fromYaml.
// Their layout does not reach the document, and if one is not YAML, nor does its content.
// Each can be traced like a document.
func (d *Document) Reparsed() (outputs []*Document) {
	if d.frame == nil {
		return nil
	}
	seen := map[*trace.Frame]bool{}
	for step := range d.frame.Steps {
		if !step.Calls("fromYaml") && !step.Calls("fromYamlArray") {
			continue
		}
		for _, frame := range step.Sources() {
			if !seen[frame] && strings.Contains(frame.Output(), ":") {
				outputs = append(outputs, &Document{Template: d.Template, Text: frame.Output(), frame: frame, release: d.release})
			}
			seen[frame] = true
		}
	}
	return outputs
}

// OffsetIn returns the byte of a reparsed output that became a byte of the document.
func (d *Document) OffsetIn(output *Document, offset int) (int, bool) {
	for _, spot := range d.route(offset) {
		if spot.In(output.frame) {
			return spot.Start + spot.Offset, true
		}
	}
	return 0, false
}
