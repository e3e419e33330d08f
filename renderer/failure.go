package renderer

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"helm-validate/internal/fieldpath"
	"helm-validate/internal/gotemplate"
	"helm-validate/internal/yamldoc"
	"helm-validate/renderer/internal/engine"
)

// A Failure is a reason for Helm to refuse a chart before it has any document.
type Failure struct {
	// Rule is one of the constants below.
	Rule          string
	Message, Hint string
	// Origin has no file for a failure of the values.
	Origin Origin
	// Key is that of the values which is at fault, if one is.
	Key Path

	// Template is the file that was being rendered, and Expression the part of the failing
	// action that the engine blames.
	Template, Expression string
	stack                []gotemplate.Site
}

// The kinds of Failure. The last four are warnings.
const (
	InvalidChart    = "invalid-chart"
	InvalidYAML     = "invalid-yaml"
	TemplateSyntax  = "template-syntax"
	TemplateError   = "template-error"
	ChartRefusal    = "chart-refusal"
	ValuesSchema    = "values-schema"
	UncheckedValues = "unchecked-values"
	UnusedValue     = "unused-value"
	LargeRelease    = "large-release"
	EmptyInput      = "empty-input"
)

func (f *Failure) Error() string { return f.Message }

// Warning reports whether Helm renders the chart all the same.
func (f *Failure) Warning() bool {
	return slices.Contains([]string{UncheckedValues, UnusedValue, LargeRelease, EmptyInput}, f.Rule)
}

// failure blames an entry of the top chart's Chart.yaml.
func (c *Chart) failure(entry Path, message, hint string) *Failure {
	file := c.top.files["Chart.yaml"]
	if requirements := c.top.files["requirements.yaml"]; requirements != nil && entry.Within(fieldpath.New("dependencies")) {
		file = requirements
	}
	place := file.Line(1)
	if tree, err := yamldoc.Parse(file.Text); err == nil {
		key := tree.Find(entry).Key
		place = Place{file, key.Start, key.End}
	}
	return &Failure{Rule: InvalidChart, Message: message, Hint: hint, Origin: Origin{Place: place}}
}

// MissingDependencies lists those of Chart.yaml that are not in the charts folder.
func (c *Chart) MissingDependencies() []string {
	var missing []string
	for _, d := range c.top.loaded.Dependencies {
		if !slices.ContainsFunc(c.top.loaded.Subcharts, func(subchart *engine.Chart) bool { return subchart.Name == d.Name }) {
			missing = append(missing, d.Name)
		}
	}
	return missing
}

func (c *Chart) checkDependencies() *Failure {
	missing := c.MissingDependencies()
	if missing == nil {
		return nil
	}
	return c.failure(fieldpath.New("dependencies"), "the charts folder lacks "+strings.Join(missing, ", "),
		"run helm dependency build, or pass --dependency-update")
}

// Library reports whether the chart only holds helpers for other charts.
func (c *Chart) Library() bool { return c.top.loaded.Library }

// mergeFailure leaves out the value that Helm prints after the name of the subchart.
func (c *Chart) mergeFailure(err error) *Failure {
	message := err.Error()
	if name, mismatch := strings.CutPrefix(message, "type mismatch on "); mismatch {
		name, _, _ = strings.Cut(name, ":")
		message = "the values for the subchart " + name + " must be a map"
	}
	return c.failure(fieldpath.New("dependencies"), message, "")
}

// loadFailure finds the line of a broken Chart.yaml or values.yaml, which Helm only names.
func loadFailure(folder string, partial *engine.Chart, err error) error {
	var metadata *File
	for _, raw := range partial.Files {
		file, base := NewFile(inFolder(folder, raw.Name), string(raw.Data)), path.Base(raw.Name)
		if raw.Name == "Chart.yaml" {
			metadata = file
		}
		if slices.Contains([]string{"Chart.yaml", "values.yaml", "requirements.yaml"}, base) && strings.Contains(err.Error(), "cannot load "+base) {
			if failure := valuesFailure(file, raw.Data, err); !failure.Origin.Approximate || base == raw.Name && !strings.Contains(err.Error(), "subchart") {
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
