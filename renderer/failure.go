package renderer

import (
	"slices"
	"text/template/parse"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/yamldoc"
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
	stack     []gotemplate.Site
}

// PipesIntoTemplate reports whether the failing action is as {{ template "a" . | quote }},
// which pipes the dot, and not the output.
func (f *Failure) PipesIntoTemplate() bool {
	node := firstNode(f.TplAction)
	if f.TplAction == "" && f.stack != nil {
		node = f.stack[0].Node
	}
	call, isTemplate := node.(*parse.TemplateNode)
	return isTemplate && call.Pipe != nil && len(call.Pipe.Cmds) > 1 && f.Explanation.Want == gotemplate.Text &&
		slices.Contains([]string{".", "$"}, call.Pipe.Cmds[0].String())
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
