package diagnose

import (
	"cmp"
	"regexp"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/engine/ignore"
	"helm-validate/internal/engine/meaning"
	"helm-validate/internal/finding"
	"helm-validate/internal/inspect"
	"helm-validate/internal/rerender"
	"helm-validate/renderer"
)

// explainFailure describes what kept a chart, or one of its templates, from rendering.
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
		d.Checker.Panics.Run(func() { d.explainTemplate(failure, &f) }) // else the engine's own message stands
	}
	f.Cause = finding.Cause{Location: f.Location, Text: cmp.Or(failure.Expression, f.Message)} // in whichever chart's scope it fails
	if f.Lead == finding.ByValue || failure.Rule == renderer.ValuesSchema && f.Value.Key == failure.Key.String() {
		f.Cause = causedBy(f.Value) // what the templates make of it is the same mistake
	}
	if failure.Rule == rule.InvalidYAML || failure.Rule == rule.UnknownRule {
		f.Snippet = finding.Snippet{} // the line may be one of a values file, which is never shown
	}
	f.Exposure = d.exposureOfFailure(failure)
	if failure.Key != nil && failure.Template != "" { // a password may only happen to have {{ in it
		value, _ := failure.Key.Get(d.Release.Values())
		f.Exposure.Inputs = append(f.Exposure.Inputs, finding.Input{
			Value: fieldpath.As[string](value), Forms: []string{failure.Expression, failure.Explanation.Name}, Flag: isFlag(d.Release.Setting(failure.Key)),
		})
	}
	return f
}

// explainTemplate adds the value and the edit to the plain words that the failure has.
func (d *diagnosis) explainTemplate(failure *renderer.Failure, f *finding.Finding) {
	if failure.Key != nil {
		d.blame(f, failure.Key, true)
		f.Value = finding.ValueOf(intoBlock(d.Release.Setting(failure.Key), failure.TplAction))
	}
	switch failure.Explanation.Class {
	case gotemplate.MissingField:
		if !strings.Contains(failure.Expression, "."+failure.Explanation.Name) {
			break // the engine blames an argument of the call that the field is read from
		}
		f.Message = "cannot read " + failure.Expression + ": " + f.Message
		_ = d.lostRoot(failure, f) || d.misspeltBuiltIn(failure, f) || d.missingParent(failure, f)
	case gotemplate.UnknownHelper, gotemplate.UnknownFunction:
		d.unknownName(failure, f)
	case gotemplate.Hyphen:
		d.hyphen(failure, f)
	case gotemplate.NestedTemplate:
		d.offerAt(failure, f, templateKeyword, "include", f.Hint)
	case gotemplate.MixedNumbers:
		d.mixedNumbers(failure, f)
	case gotemplate.WrongType, gotemplate.Comparison, gotemplate.BadValue:
		if !d.pipedTemplate(failure, f) {
			d.badArgument(failure, f)
		}
	case gotemplate.NotAFunction:
		d.misspeltBuiltIn(failure, f)
	default:
		if inputs := inspect.FailureInputs(d.Release, failure); len(inputs) == 1 && failure.Rule == renderer.ChartRefusal {
			d.blame(f, inputs[0].Key, d.Release.Setting(inputs[0].Key).Setter == renderer.User)
		}
	}
	if failure.TplAction != "" {
		f.Message = "in the text given to tpl, " + f.Message
	}
}

// blame names a value, and leads with it if it is at fault and the template is right.
func (d *diagnosis) blame(f *finding.Finding, key renderer.Path, atFault bool) {
	setting := d.Release.Setting(key)
	if f.Value = finding.ValueOf(setting); !atFault {
		return
	}
	f.Lead = finding.ByValue
	if line := setting.Line(); line.File != nil && ignore.ByComment(line, f.Rule) {
		f.Visibility = finding.Ignored
	}
}

// placeInValues points at a key, or at the nearest parent of one that is missing.
func (d *diagnosis) placeInValues(f *finding.Finding, key renderer.Path) {
	setting := d.Release.Setting(key)
	for parent := key; setting.Setter == renderer.Nobody && len(parent) > 1; {
		parent = parent.Parent()
		setting = d.Release.Setting(parent)
	}
	f.Value, f.Location = finding.ValueOf(setting), finding.LocationOf(setting.Line())
	if line := setting.Line(); line.File != nil && ignore.ByComment(line, f.Rule) {
		f.Visibility = finding.Ignored
	}
}

// A writtenText is template text, and where it stands. The place has no file if the text
// is not there byte for byte, as in a flag or in a string with escapes.
type writtenText struct {
	text  string
	place renderer.Place
}

// failingText returns the failing action with the rest of its line.
func (d *diagnosis) failingText(failure *renderer.Failure) writtenText {
	if failure.Key == nil {
		line := failure.Origin.Line()
		place := renderer.Place{File: line.File, Start: line.Start, End: max(failure.Origin.End, line.End)}
		place.Start += max(strings.LastIndex(line.File.Text[line.Start:min(failure.Origin.Start+len("{{"), place.End)], "{{"), 0)
		return writtenText{place.Text(), place}
	}
	written := writtenText{text: failure.TplAction}
	if value := d.Release.Setting(failure.Key).Value; value.File != nil {
		if at := strings.Index(value.Text(), written.text); at >= 0 {
			written.place = renderer.Place{File: value.File, Start: value.Start + at, End: value.Start + at + len(written.text)}
		}
	}
	return written
}

// offer gives the hint and the fix if the template gets past the failure with a word replaced.
func (d *diagnosis) offer(failure *renderer.Failure, f *finding.Finding, old, word, hint string) bool {
	return d.offerAt(failure, f, wholeWord(old), word, hint)
}

// wholeWord is a pattern whose one group is an expression that is not part of a longer one.
func wholeWord(expression string) *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^\w$.])(` + regexp.QuoteMeta(strings.ToValidUTF8(expression, "")) + `)(?:$|[^\w.])`)
}

// offerAt is offer for the one group of a pattern.
func (d *diagnosis) offerAt(failure *renderer.Failure, f *finding.Finding, old *regexp.Regexp, word, hint string) bool {
	return d.offerGuess(failure, f, old, guess{word, true}, hint)
}

// A guess is the text that was probably meant. Unless it is certain, it is only a hint.
type guess struct {
	word    string
	certain bool
}

func (d *diagnosis) offerGuess(failure *renderer.Failure, f *finding.Finding, old *regexp.Regexp, g guess, hint string) bool {
	word := g.word
	written := d.failingText(failure)
	found := old.FindStringSubmatchIndex(written.text)
	if found == nil {
		return false
	}
	start, end := found[2], found[3]
	edit := renderer.Edit{Place: renderer.Place{File: written.place.File, Start: written.place.Start + start, End: written.place.Start + end}, NewText: word}
	change := renderer.Change{Edit: &edit}
	if failure.Key != nil {
		value, _ := failure.Key.Get(d.Release.Values())
		mended := strings.Replace(fieldpath.As[string](value), written.text, written.text[:start]+word+written.text[end:], 1)
		change = renderer.Change{Values: failure.Key.With(d.Release.Values(), mended).(map[string]any)}
	}
	if !d.getsPast(failure, change) {
		return false
	}
	f.Hint = hint
	// In a value, new quotes could end the string that they stand in.
	if g.certain && edit.File != nil && (failure.Key == nil || !strings.Contains(word, `"`)) {
		// What renders already, under any values, must stay as it is.
		d.fixFailure(f, edit, func(meaning.Difference) bool { return false })
		f.Fix.Suggested = true
	}
	return true
}

// fixFailure gives the finding an edit as its fix, unless that has a side effect.
func (d *diagnosis) fixFailure(f *finding.Finding, edit renderer.Edit, intended meaning.Intended) {
	switch effect := d.meaning.Check(renderer.Change{Edit: &edit}, intended); {
	case effect == nil:
		setFix(f, edit)
	case !effect.Unchecked:
		f.Hint = "there is no safe fix: the edit that ends this would " + effect.String()
	}
}

func (d *diagnosis) getsPast(failure *renderer.Failure, change renderer.Change) bool {
	if d.trials.exhausted() {
		return false
	}
	d.trials.chargeRender(d.Release, failure.Template)
	return rerender.GetsPast(d.Release, failure, change)
}
