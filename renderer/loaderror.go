package renderer

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"helm-validate/renderer/internal/helmsdk"
)

// loadFailure finds the line of a broken Chart.yaml or values.yaml, which Helm only names.
func loadFailure(folder string, partial *helmsdk.Chart, err error) error {
	var metadata *File
	for _, raw := range partial.Files {
		file, base := NewFile(inFolder(folder, raw.Name), string(raw.Data)), path.Base(raw.Name)
		if raw.Name == "Chart.yaml" {
			metadata = file
		}
		if slices.Contains([]string{"Chart.yaml", "values.yaml", "requirements.yaml"}, base) && strings.Contains(err.Error(), "cannot load "+base) {
			isBlamed := base == raw.Name && !strings.Contains(err.Error(), "subchart")
			if failure := valuesFailure(file, raw.Data, err); isBlamed || !failure.Origin.Approximate {
				return failure
			}
		}
	}
	if metadata == nil {
		return fmt.Errorf("cannot load the chart %s: %w", folder, err)
	}
	return &Failure{Rule: InvalidChart, Message: err.Error(), Origin: Origin{Place: metadata.Line(1), Approximate: true}}
}

// valuesFailure leaves out Helm's words where it can, since they may quote the values.
func valuesFailure(file *File, content []byte, err error) *Failure {
	failure := &Failure{Rule: InvalidYAML, Origin: Origin{Place: file.Line(1), Approximate: true}}
	for _, p := range split(file.Text, asKubectl) {
		if documents := read(p); len(documents) == 1 && documents[0].Broken() {
			offset, reason := documents[0].Defect()
			failure.Origin = Origin{Place: Place{file, p.offset + offset, p.offset + offset}}
			failure.Message = "invalid YAML: " + reason
			return failure
		}
	}
	reason := err.Error()
	if bytes.HasPrefix(content, []byte("\xff\xfe")) || bytes.HasPrefix(content, []byte("\xfe\xff")) {
		reason = "this Helm does not read UTF-16; save the file as UTF-8"
	}
	failure.Message = "Helm cannot read the file: " + reason
	return failure
}
