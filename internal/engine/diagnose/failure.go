package diagnose

import (
	"cmp"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/finding"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
)

// explainFailure builds the finding for a chart or a template that did not render.
func (d *diagnosis) explainFailure(failure *renderer.Failure) finding.Finding {
	f := finding.Finding{
		Severity: severity(failure.Warning()), Rule: failure.Rule, Message: failure.Message, Hint: failure.Hint,
		Resource: finding.Resource(failure.Object),
	}
	place(&f, failure.Origin)
	if failure.Key != nil && failure.Template == "" {
		d.placeInValues(&f, failure.Key)
	}
	if d.Release != nil && failure.Template != "" {
		d.Checker.Panics.Run(func() { d.explainTemplate(failure, &f) }) // after a panic, Helm's own message stays
	}
	// The cause leaves out the template's name, so that a helper that fails in several subcharts is one mistake.
	f.Cause = finding.Cause{Location: f.Location, Text: cmp.Or(failure.Expression, f.Message)}
	if f.Lead == finding.ByValue || failure.Rule == renderer.ValuesSchema && f.Value.Key == failure.Key.String() {
		f.Cause = causedBy(f.Value) // merges with the other errors that this value causes
	}
	if failure.Rule == rule.InvalidYAML || failure.Rule == rule.UnknownRule {
		f.Snippet = finding.Snippet{} // the line may be in a values file, and those are never shown
	}
	f.Exposure = d.exposureOfFailure(failure)
	return f
}

// explainTemplate adds the value at fault, a hint and a fix to the finding for a template error.
func (d *diagnosis) explainTemplate(failure *renderer.Failure, f *finding.Finding) {
	if failure.Key != nil {
		d.blame(f, failure.Key, true)
		f.Value = finding.ValueOf(intoBlock(d.Release.Setting(failure.Key), failure.TplAction))
	}
	switch failure.Explanation.Class {
	case gotemplate.MissingField:
		if !strings.Contains(failure.Expression, "."+failure.Explanation.Name) {
			break // the error is about an argument of the call, not about the field that is read from its result
		}
		f.Message = "cannot read " + failure.Expression + ": " + f.Message
		_ = d.explainIncompleteDict(failure, f) || d.explainChangedDot(failure, f) ||
			d.explainBuiltInTypo(failure, f) || d.explainMissingParent(failure, f)
	case gotemplate.UnknownHelper, gotemplate.UnknownFunction:
		d.explainUnknownName(failure, f)
	case gotemplate.Hyphen:
		d.explainHyphen(failure, f)
	case gotemplate.NestedTemplate:
		d.tryGuess(failure, f, guess{templateKeyword, "include", f.Hint, true})
	case gotemplate.MixedNumbers:
		d.explainMixedNumbers(failure, f)
	case gotemplate.WrongType, gotemplate.Comparison, gotemplate.BadValue:
		if !d.explainPipedTemplate(failure, f) {
			d.explainBadArgument(failure, f)
		}
	case gotemplate.NotAFunction:
		d.explainBuiltInTypo(failure, f)
	default:
		if failure.Rule == renderer.ChartRefusal {
			if inputs := inspect.FailureInputs(d.Release, failure); len(inputs) == 1 {
				d.blame(f, inputs[0].Key, d.setter(inputs[0].Key) == renderer.User)
			}
			d.explainMissingAPI(failure, f)
		}
	}
	explainComment(failure, f)
	if failure.TplAction != "" {
		f.Message = "in the text passed to tpl, " + f.Message
	}
}

// blame names a value in the finding. If atFault is set, the value is to be edited rather than the template.
func (d *diagnosis) blame(f *finding.Finding, key renderer.Path, atFault bool) {
	setting := d.Release.Setting(key)
	f.Value = finding.ValueOf(setting)
	if atFault {
		f.Lead = finding.ByValue
		ignoreByComment(f, setting.Line())
	}
}

// placeInValues locates the finding at a key or, if the key is not set, at its nearest parent that is.
func (d *diagnosis) placeInValues(f *finding.Finding, key renderer.Path) {
	setting := d.Release.Setting(key)
	for parent := key; setting.Setter == renderer.Nobody && len(parent) > 1; {
		parent = parent.Parent()
		setting = d.Release.Setting(parent)
	}
	f.Value, f.Location = finding.ValueOf(setting), finding.LocationOf(setting.Line())
	ignoreByComment(f, setting.Line())
}
