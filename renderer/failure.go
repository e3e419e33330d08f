package renderer

import (
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/chartindex"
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
	// Object is set if the failure is about one object.
	Object Head
	// Blocks makes an error of a failure whose rule is usually a warning.
	Blocks bool

	// Template is the file that was being rendered, and Expression the part of the failing
	// action that the engine blames.
	Template, Expression string
	// Explanation and Call say more of a template's failure. They are for the command alone.
	Explanation gotemplate.Explanation
	Call        gotemplate.Call
	// TplAction is the failing action, if that is in a text given to tpl. Key is then the
	// value that has it, or else Origin is in the file that does.
	TplAction string
	Stack     []gotemplate.Site
}

// The kinds of Failure. The last four are warnings.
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

// Warning reports whether Helm renders the chart all the same.
func (f *Failure) Warning() bool {
	declared, _ := rule.Find(f.Rule)
	return declared.Severity == rule.Warning && !f.Blocks
}

// chartFailure returns a failure at an entry of the top chart's Chart.yaml.
func chartFailure(chart *chartindex.Index, entry Path, message, hint string) *Failure {
	origin := Origin{Place: chart.MetadataPlace(entry)}
	return &Failure{Rule: InvalidChart, Message: message, Hint: hint, Origin: origin}
}
