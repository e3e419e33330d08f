package diagnose

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/engine/meaning"
	"helm-validate/internal/finding"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
)

// This file explains failures in which a template function rejects an argument.

// An argument is a value that is passed to the failing call.
type argument struct {
	key   renderer.Path
	value any
	// defaultValue is the chart's default, and overridden is set if value replaces it.
	defaultValue any
	overridden   bool
}

const maxArgumentsTried = 6

// arguments returns the values passed to the failing call, starting with those that override a default.
func (d *diagnosis) arguments(failure *renderer.Failure) (arguments []argument) {
	var keys []renderer.Path
	for _, operand := range failure.Call.Operands {
		for _, key := range inspect.KeysOf(d.Release, failure, operand) {
			keys = append(keys, d.nullAncestor(key))
		}
	}
	if keys == nil && failure.TplAction == "" {
		keys = inspect.KeysOf(d.Release, failure, "")
	}
	for i, key := range keys {
		isRepeat := slices.ContainsFunc(keys[:i], func(other renderer.Path) bool { return slices.Equal(other, key) })
		if len(key) == 0 || isRepeat {
			continue
		}
		a := argument{key: key, value: d.value(key)}
		a.defaultValue, a.overridden = inspect.Default(d.Release, key)
		arguments = append(arguments, a)
	}
	return moveToEnd(arguments, func(a argument) bool { return !a.overridden })
}

// nullAncestor returns the ancestor of key that was set to null and so removed key's default. If there is none, it
// returns key.
func (d *diagnosis) nullAncestor(key renderer.Path) renderer.Path {
	for depth := 1; depth < len(key); depth++ {
		defaultValue, overridden := inspect.Default(d.Release, key[:depth])
		if d.value(key[:depth]) == nil && overridden && defaultValue != nil {
			return key[:depth]
		}
	}
	return key
}

// samples holds a harmless value of each kind, for trial renders.
var samples = map[gotemplate.Kind]any{
	gotemplate.Text: "1.0.0", gotemplate.Number: int64(1), gotemplate.Boolean: true,
	gotemplate.List: []any{}, gotemplate.Map: map[string]any{},
}

// explainBadArgument finds the value that a call fails on. The value must have the type that the error names. If
// several values have that type, it changes each in turn, and blames the one whose change makes the call succeed.
func (d *diagnosis) explainBadArgument(failure *renderer.Failure, f *finding.Finding) {
	fault := failure.Explanation
	arguments := slices.DeleteFunc(d.arguments(failure), func(a argument) bool {
		kind := gotemplate.KindOf(a.value)
		return fault.Got != "" && kind != fault.Got && (fault.Class != gotemplate.Comparison || kind != fault.Want)
	})
	arguments = firstN(arguments, maxArgumentsTried)
	for _, a := range arguments {
		if a.overridden && a.mayPassWithDefault(fault) && d.getsPast(failure, d.changeTo(a.key, a.defaultValue)) {
			d.blameArgument(failure, f, a, true)
			return
		}
	}
	sample, known := samples[fault.Want]
	if !known {
		sample = samples[gotemplate.Text]
	}
	for _, a := range arguments {
		if len(arguments) == 1 || d.getsPast(failure, d.changeTo(a.key, sample)) {
			d.blameArgument(failure, f, a, a.overridden && (a.defaultValue == nil || a.defaultValue == ""))
			return
		}
	}
}

// mayPassWithDefault reports whether the chart's default is worth trying in place of the value. For a type error, the
// default must be of another kind than the value. For a rejected value, the default must not be empty, because an empty
// default may only keep the call from being reached.
func (a argument) mayPassWithDefault(fault gotemplate.Explanation) bool {
	if fault.Class == gotemplate.BadValue {
		text, isScalar := fieldpath.Text(a.defaultValue)
		return isScalar && text != ""
	}
	return a.defaultValue != nil && gotemplate.KindOf(a.defaultValue) != gotemplate.KindOf(a.value)
}

// blameArgument adds a bad argument to the finding's message, with a hint on how to correct it.
func (d *diagnosis) blameArgument(failure *renderer.Failure, f *finding.Finding, a argument, atFault bool) {
	fault := failure.Explanation
	switch {
	case fault.Class == gotemplate.BadValue:
		f.Message += fmt.Sprintf("; the argument comes from the value %s", a.key)
	case fault.Class == gotemplate.WrongType && fault.Function != "" && fault.Want != "" && fault.Got != "":
		f.Message = fmt.Sprintf("%s takes %s, but the value %s is %s",
			fault.Function, fault.Want, a.key, d.stateOf(a.key))
	default:
		f.Message += fmt.Sprintf("; the value %s is %s", a.key, d.stateOf(a.key))
	}
	got, want := gotemplate.KindOf(a.value), fault.Want
	changesKind := a.overridden && a.defaultValue != nil && gotemplate.KindOf(a.defaultValue) != got
	if changesKind {
		want = gotemplate.KindOf(a.defaultValue)
		f.Message += fmt.Sprintf(", and the chart's default is %s", want)
	}
	if failure.Key == nil || atFault {
		d.blame(f, a.key, atFault)
	}
	isScalar := got == gotemplate.Number || got == gotemplate.Boolean
	switch {
	case atFault && want == gotemplate.Text && isScalar:
		d.offerQuotes(failure, f, a)
	case atFault && changesKind && got == gotemplate.Nothing:
		f.Hint = "null removes the chart's default; remove the key, or set it to " + string(want)
	case atFault && want != "" && want != got:
		f.Hint = "set it to " + string(want)
	case atFault && fault.Class == gotemplate.BadValue:
	case got == gotemplate.Nothing:
		f.Hint = "give it a value, or a default in the template"
	case fault.Class == gotemplate.WrongType && want == gotemplate.Text && isScalar:
		f.Hint = "convert it with toString first"
	case fault.Class == gotemplate.WrongType && want == gotemplate.Text:
		f.Hint = "convert it with toYaml first"
	}
}

// offerQuotes offers to quote a value exactly as the user wrote it, so that 1.10 stays 1.10.
func (d *diagnosis) offerQuotes(failure *renderer.Failure, f *finding.Finding, a argument) {
	setting := d.Release.Setting(a.key)
	f.Hint = "put it in quotes"
	if setting.Flag != "" {
		f.Hint = "pass it with --set-string"
	}
	// Quoting false or 0 would make a condition on the value true. The template fails, so there is no output to compare
	// that could reveal this side effect.
	if (a.value == false || a.value == 0.0) && fieldpath.As[string](a.defaultValue) == "" {
		f.Hint = `write "" to leave it unset; in quotes, a condition would treat this value as true`
		return
	}
	written := setting.Value
	if written.File == nil || hasProperties(written.Text()) {
		return
	}
	if d.getsPast(failure, d.changeTo(a.key, written.Text())) {
		edit := textfile.Edit{Place: written, NewText: `"` + written.Text() + `"`}
		d.fixFailure(f, edit, meaning.Respelt(a.value, written.Text()))
	}
}

// stateOf describes the kind of value at key. It never includes the value, which may be secret.
func (d *diagnosis) stateOf(key renderer.Path) string {
	if value := d.value(key); value != nil {
		return string(gotemplate.KindOf(value))
	} else if d.setter(key) != renderer.Nobody {
		return "null"
	}
	return "not set"
}

// explainMixedNumbers explains a comparison of an integer with a float. It blames the template, because the same number
// is a float in a values file and an integer with --set.
func (d *diagnosis) explainMixedNumbers(failure *renderer.Failure, f *finding.Finding) {
	isOther := func(a argument) bool { return gotemplate.KindOf(a.value) != gotemplate.Number }
	arguments := slices.DeleteFunc(d.arguments(failure), isOther)
	if len(arguments) == 0 {
		return
	} else if failure.Key == nil {
		d.blame(f, arguments[0].key, false)
	}
	fromSet := func(a argument) bool { return d.Release.Setting(a.key).Flag == "--set" }
	if i := slices.IndexFunc(arguments, fromSet); i >= 0 {
		f.Hint += fmt.Sprintf(", or pass %s with --set-json", arguments[i].key)
		return
	}
	hasFraction := func(a argument) bool {
		number, _ := a.value.(float64)
		return number != math.Trunc(number)
	}
	call := failure.Call
	hasOneOperand := len(call.Operands) == 1 && slices.Contains(call.Arguments, call.Operands[0])
	if len(call.Arguments) != 2 || !hasOneOperand || slices.ContainsFunc(arguments, hasFraction) {
		return
	}
	converted := slices.Clone(call.Arguments)
	converted[slices.Index(converted, call.Operands[0])] = "(int " + call.Operands[0] + ")"
	old := call.Function + " " + strings.Join(call.Arguments, " ")
	fixed := call.Function + " " + strings.Join(converted, " ")
	d.tryGuess(failure, f, guess{wholeWord(old), fixed, "numbers in a values file are floats; write " + fixed, true})
}
