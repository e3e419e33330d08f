package renderer

import (
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/chartindex"
)

// A Failure is a problem with a chart or its values, as opposed to a problem inside a rendered object. Most
// failures make Helm refuse the chart.
type Failure struct {
	// Rule is the id of a rule. This package returns only the rules that it has constants for.
	Rule          string
	Message, Hint string
	// Origin is the place to edit. It has no File if the values are at fault.
	Origin Origin
	// Key is the key of the values that is at fault, or nil.
	Key Path
	// Object is set if the failure is about one object.
	Object Head
	// Blocks makes the failure an error even if its rule is normally a warning.
	Blocks bool

	// Template is the file that was being rendered. Expression is the part of the failing action that the
	// engine's error names.
	Template, Expression string
	// Explanation and Call describe a template's error in more detail.
	Explanation gotemplate.Explanation
	Call        gotemplate.Call
	// TplAction is the failing action, if that is in a text passed to tpl. Key is then the value that
	// contains the text, or Origin is in the file that contains it.
	TplAction string
	Stack     []gotemplate.Site
}

// The rules of a Failure. The last four are warnings.
const (
	InvalidChart    = rule.InvalidChart
	InvalidYAML     = rule.InvalidYAML
	TemplateSyntax  = rule.TemplateSyntax
	TemplateError   = rule.TemplateError
	ChartRefusal    = rule.ChartRefusal
	ValuesSchema    = rule.ValuesSchema
	UncheckedValues = rule.UncheckedValues
	UnusedValue     = rule.UnusedValue
	LargeRelease    = rule.LargeRelease
	EmptyInput      = rule.EmptyInput
)

func (f *Failure) Error() string { return f.Message }

// Warning reports whether Helm renders the chart despite the failure.
func (f *Failure) Warning() bool {
	declared, _ := rule.Find(f.Rule)
	return declared.Severity == rule.Warning && !f.Blocks
}

// chartFailure returns a failure at an entry of the top chart's Chart.yaml.
func chartFailure(chart *chartindex.Index, entry Path, message, hint string) *Failure {
	origin := Origin{Place: chart.MetadataPlace(entry)}
	return &Failure{Rule: InvalidChart, Message: message, Hint: hint, Origin: origin}
}
