package diagnose

import (
	"cmp"
	"regexp"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/engine/meaning"
	"helm-validate/internal/engine/redact"
	"helm-validate/internal/finding"
	"helm-validate/internal/inspect"
	"helm-validate/internal/rerender"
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
	// A helper that fails in several subcharts is one mistake.
	f.Cause = finding.Cause{Location: f.Location, Text: cmp.Or(failure.Expression, f.Message)}
	if f.Lead == finding.ByValue || failure.Rule == renderer.ValuesSchema && f.Value.Key == failure.Key.String() {
		f.Cause = causedBy(f.Value) // merges with the other errors that this value causes
	}
	if failure.Rule == rule.InvalidYAML || failure.Rule == rule.UnknownRule {
		f.Snippet = finding.Snippet{} // the line may be in a values file, and those are never shown
	}
	f.Exposure = d.exposureOfFailure(failure)
	if failure.Key != nil && failure.Template != "" { // the value may be a password that happens to contain {{
		f.Exposure.Inputs = append(f.Exposure.Inputs, finding.Input{
			Value: fieldpath.As[string](d.value(failure.Key)),
			Forms: []string{failure.Expression, failure.Explanation.Name},
			Flag:  redact.IsFromFlag(d.Release.Setting(failure.Key)),
		})
	}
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
		_ = d.incompleteDict(failure, f) || d.lostRoot(failure, f) ||
			d.misspeltBuiltIn(failure, f) || d.missingParent(failure, f)
	case gotemplate.UnknownHelper, gotemplate.UnknownFunction:
		d.unknownName(failure, f)
	case gotemplate.Hyphen:
		d.hyphen(failure, f)
	case gotemplate.NestedTemplate:
		d.offer(failure, f, guess{templateKeyword, "include", f.Hint, true})
	case gotemplate.MixedNumbers:
		d.mixedNumbers(failure, f)
	case gotemplate.WrongType, gotemplate.Comparison, gotemplate.BadValue:
		if !d.pipedTemplate(failure, f) {
			d.badArgument(failure, f)
		}
	case gotemplate.NotAFunction:
		d.misspeltBuiltIn(failure, f)
	default:
		inputs := inspect.FailureInputs(d.Release, failure)
		if len(inputs) == 1 && failure.Rule == renderer.ChartRefusal {
			d.blame(f, inputs[0].Key, d.setter(inputs[0].Key) == renderer.User)
		}
		if failure.Rule == renderer.ChartRefusal {
			d.explainMissingAPI(failure, f)
		}
	}
	explainComment(failure, f)
	if failure.TplAction != "" {
		f.Message = "in the text given to tpl, " + f.Message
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

// A writtenText is a piece of template text and its place. The place has no file if no file contains exactly that
// text, as with a flag or a string with escapes.
type writtenText struct {
	text  string
	place renderer.Place
}

// failingText returns the failing action with the rest of its line.
func (d *diagnosis) failingText(failure *renderer.Failure) writtenText {
	if failure.Key == nil {
		line := failure.Origin.Line()
		place := line.File.Range(line.Start, max(failure.Origin.End, line.End))
		before := line.File.Text[line.Start:min(failure.Origin.Start+len("{{"), place.End)]
		place.Start += max(strings.LastIndex(before, "{{"), 0)
		return writtenText{place.Text(), place}
	}
	written := writtenText{text: failure.TplAction}
	if value := d.Release.Setting(failure.Key).Value; value.File != nil {
		if at := strings.Index(value.Text(), written.text); at >= 0 {
			written.place = value.File.Range(value.Start+at, value.Start+at+len(written.text))
		}
	}
	return written
}

// wholeWord returns a pattern whose only group matches expression where it is not part of a longer one.
func wholeWord(expression string) *regexp.Regexp {
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(expression, ""))
	return regexp.MustCompile(`(?:^|[^\w$.])(` + quoted + `)(?:$|[^\w.])`)
}

// A guess is a possible correction of a template. It replaces the text that the single group of old matches with word,
// which is what the author probably meant.
type guess struct {
	old        *regexp.Regexp
	word, hint string
	certain    bool
}

// offer reports whether a guess gets the template past the failure. If so, the finding gets the guess's hint and, if
// the guess is certain, the edit as its fix.
func (d *diagnosis) offer(failure *renderer.Failure, f *finding.Finding, g guess) bool {
	written := d.failingText(failure)
	found := g.old.FindStringSubmatchIndex(written.text)
	if found == nil {
		return false
	}
	start, end := found[2], found[3]
	edit := editIn(written.place.File, written.place.Start+start, written.place.Start+end, g.word)
	change := renderer.Change{Edit: &edit}
	if failure.Key != nil {
		fixed := written.text[:start] + g.word + written.text[end:]
		value := strings.Replace(fieldpath.As[string](d.value(failure.Key)), written.text, fixed, 1)
		change = renderer.Change{Values: withValue(d.Release.Values(), failure.Key, value)}
	}
	if !d.getsPast(failure, change) {
		return false
	}
	f.Hint = g.hint
	// Inside a value, new quotes could end the YAML string that contains them.
	if g.certain && edit.File != nil && (failure.Key == nil || !strings.Contains(g.word, `"`)) {
		// No difference is intended: whatever renders today, under any values, must not change.
		d.fixFailure(f, edit, func(meaning.Difference) bool { return false })
		f.Fix.Suggested = true
	}
	return true
}

// fixFailure makes edit the finding's fix, unless it has a side effect.
func (d *diagnosis) fixFailure(f *finding.Finding, edit renderer.Edit, intended meaning.Intended) {
	switch effect := d.meaning.Check(renderer.Change{Edit: &edit}, intended); {
	case effect == nil:
		setFix(f, edit)
	case !effect.Unchecked:
		f.Hint = effect.Refusal("the obvious edit")
	}
}

// getsPast reports whether the template no longer has this failure after a change.
func (d *diagnosis) getsPast(failure *renderer.Failure, change renderer.Change) bool {
	if d.trials.exhausted() {
		return false
	}
	d.trials.chargeRender(d.Release, failure.Template)
	return rerender.GetsPast(d.Release, failure, change)
}
