package renderer

import (
	"slices"

	"helm-validate/internal/fieldpath"
	"helm-validate/internal/gotemplate"
	"helm-validate/internal/yamldoc"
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
