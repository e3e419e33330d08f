package diagnose

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/engine/meaning"
	"helm-validate/internal/finding"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
)

// This file explains the failures in which a function cannot take what it is given.

// An argument is a value that goes into the failing call.
type argument struct {
	key   renderer.Path
	value any
	// standard is the chart's default, which the value may have overridden.
	standard   any
	overridden bool
}

const mostArgumentsTried = 6

// arguments returns first those that override a default.
func (d *diagnosis) arguments(failure *renderer.Failure) (arguments []argument) {
	var keys []renderer.Path
	for _, operand := range failure.Call.Operands {
		for _, key := range inspect.KeysOf(d.Release, failure, operand) {
			keys = append(keys, d.removedWith(key))
		}
	}
	if keys == nil && failure.TplAction == "" {
		keys = inspect.KeysOf(d.Release, failure, "")
	}
	var others []argument
	for i, key := range keys {
		if len(key) == 0 || slices.ContainsFunc(keys[:i], func(earlier renderer.Path) bool { return slices.Equal(earlier, key) }) {
			continue
		}
		a := argument{key: key}
		a.value, _ = key.Get(d.Release.Values())
		if a.standard, a.overridden = inspect.Default(d.Release, key); a.overridden {
			arguments = append(arguments, a)
		} else {
			others = append(others, a)
		}
	}
	return append(arguments, others...)
}

// removedWith returns the key above, if a null there took this one's default away, and else the key.
func (d *diagnosis) removedWith(key renderer.Path) renderer.Path {
	for depth := 1; depth < len(key); depth++ {
		if value, _ := key[:depth].Get(d.Release.Values()); value == nil {
			if standard, overridden := inspect.Default(d.Release, key[:depth]); overridden && standard != nil {
				return key[:depth]
			}
		}
	}
	return key
}

// samples are harmless values of each kind.
var samples = map[gotemplate.Kind]any{
	gotemplate.Text: "1.0.0", gotemplate.Number: int64(1), gotemplate.Boolean: true, gotemplate.List: []any{}, gotemplate.Map: map[string]any{},
}

// badArgument names the value that a call fails on. That is one of the type in the error
// and, where there is doubt, one whose change gets the template past the call.
func (d *diagnosis) badArgument(failure *renderer.Failure, f *finding.Finding) {
	fault := failure.Explanation
	arguments := slices.DeleteFunc(d.arguments(failure), func(a argument) bool {
		kind := gotemplate.KindOf(a.value)
		return fault.Got != "" && kind != fault.Got && (fault.Class != gotemplate.Comparison || kind != fault.Want)
	})
	cures := func(a argument, value any) bool {
		return d.getsPast(failure, renderer.Change{Values: a.key.With(d.Release.Values(), value).(map[string]any)})
	}
	for _, a := range arguments[:min(len(arguments), mostArgumentsTried)] {
		if a.overridden && a.departsFromDefault(fault) && cures(a, a.standard) {
			d.blameArgument(failure, f, a, true)
			return
		}
	}
	for _, a := range arguments[:min(len(arguments), mostArgumentsTried)] {
		sample, known := samples[fault.Want]
		if !known {
			sample = samples[gotemplate.Text]
		}
		if len(arguments) == 1 || cures(a, sample) {
			d.blameArgument(failure, f, a, a.overridden && (a.standard == nil || a.standard == ""))
			return
		}
	}
}

// departsFromDefault does not count a default that merely keeps the call from being reached.
func (a argument) departsFromDefault(fault gotemplate.Explanation) bool {
	if fault.Class == gotemplate.BadValue {
		text, isScalar := fieldpath.Text(a.standard)
		return isScalar && text != ""
	}
	return a.standard != nil && gotemplate.KindOf(a.standard) != gotemplate.KindOf(a.value)
}

func (d *diagnosis) blameArgument(failure *renderer.Failure, f *finding.Finding, a argument, atFault bool) {
	kind, standard := gotemplate.KindOf(a.value), gotemplate.KindOf(a.standard)
	switch fault := failure.Explanation; {
	case fault.Class == gotemplate.BadValue:
		f.Message += fmt.Sprintf("; it is given the value %s", a.key)
	case fault.Class == gotemplate.WrongType && fault.Function != "" && fault.Want != "" && fault.Got != "":
		f.Message = fmt.Sprintf("%s takes %s, but the value %s is %s", fault.Function, fault.Want, a.key, d.stateOf(a.key))
	default:
		f.Message += fmt.Sprintf("; the value %s is %s", a.key, d.stateOf(a.key))
	}
	differs := a.overridden && a.standard != nil && standard != kind
	if differs {
		f.Message += fmt.Sprintf(", and the chart's default is %s", standard)
	}
	if failure.Key == nil || atFault {
		d.blame(f, a.key, atFault)
	}
	want := failure.Explanation.Want
	if differs {
		want = standard
	}
	isScalar := kind == gotemplate.Number || kind == gotemplate.Boolean
	switch {
	case atFault && want == gotemplate.Text && isScalar:
		d.offerQuotes(failure, f, a)
	case atFault && differs && kind == gotemplate.Nothing:
		f.Hint = "null removes the chart's default; take the key out, or give it " + string(standard)
	case atFault && want != "" && want != kind:
		f.Hint = "give it as " + string(want)
	case atFault && failure.Explanation.Class == gotemplate.BadValue:
	case kind == gotemplate.Nothing:
		f.Hint = "give it a value, or a default in the template"
	case failure.Explanation.Class == gotemplate.WrongType && want == gotemplate.Text && isScalar:
		f.Hint = "put it through toString first"
	case failure.Explanation.Class == gotemplate.WrongType && want == gotemplate.Text:
		f.Hint = "put it through toYaml first"
	}
}

// offerQuotes keeps the value as the user spelt it, so 1.10 stays 1.10.
func (d *diagnosis) offerQuotes(failure *renderer.Failure, f *finding.Finding, a argument) {
	setting := d.Release.Setting(a.key)
	if f.Hint = "put it in quotes"; setting.Flag != "" {
		f.Hint = "pass it with --set-string"
	}
	// The failing template has no output to compare, so what a condition in it would do is not known.
	if isFalse := a.value == false || a.value == 0.0; isFalse && fieldpath.As[string](a.standard) == "" {
		f.Hint = `write "" to leave it unset; in quotes, a condition would take this value for true`
		return
	}
	written := setting.Value
	if written.File == nil || hasProperties(written.Text()) {
		return
	}
	quoted := a.key.With(d.Release.Values(), written.Text()).(map[string]any)
	if d.getsPast(failure, renderer.Change{Values: quoted}) {
		edit := renderer.Edit{Place: written, NewText: `"` + written.Text() + `"`}
		d.fixFailure(f, edit, meaning.Respelt(a.value, written.Text()))
	}
}

// stateOf says what a key holds, and never its value.
func (d *diagnosis) stateOf(key renderer.Path) string {
	if value, _ := key.Get(d.Release.Values()); value != nil {
		return string(gotemplate.KindOf(value))
	} else if d.Release.Setting(key).Setter != renderer.Nobody {
		return "null"
	}
	return "not set"
}

// mixedNumbers is the template's fault, since it cannot know how a number will be given.
func (d *diagnosis) mixedNumbers(failure *renderer.Failure, f *finding.Finding) {
	arguments := slices.DeleteFunc(d.arguments(failure), func(a argument) bool { return gotemplate.KindOf(a.value) != gotemplate.Number })
	if len(arguments) == 0 {
		return
	} else if failure.Key == nil {
		d.blame(f, arguments[0].key, false)
	}
	if i := slices.IndexFunc(arguments, func(a argument) bool { return d.Release.Setting(a.key).Flag == "--set" }); i >= 0 {
		f.Hint += fmt.Sprintf(", or pass %s with --set-json", arguments[i].key)
		return
	}
	hasFraction := func(a argument) bool {
		number, _ := a.value.(float64)
		return number != math.Trunc(number)
	}
	call := failure.Call
	if len(call.Arguments) != 2 || len(call.Operands) != 1 || !slices.Contains(call.Arguments, call.Operands[0]) || slices.ContainsFunc(arguments, hasFraction) {
		return
	}
	converted := slices.Clone(call.Arguments)
	converted[slices.Index(converted, call.Operands[0])] = "(int " + call.Operands[0] + ")"
	written := func(arguments []string) string { return call.Function + " " + strings.Join(arguments, " ") }
	d.offer(failure, f, written(call.Arguments), written(converted), "numbers in a values file are floats; write "+written(converted))
}
