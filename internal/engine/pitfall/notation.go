package pitfall

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/chartindex"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// checkLargeNumbers warns about a large number that Go prints with an exponent, such as 1e+06.
func (r *review) checkLargeNumbers() {
	if !r.outputHas("e+") {
		return
	}
	for _, setting := range r.settings(keysWhere(r.values, func(_ path, value any) bool {
		number, isFloat := value.(float64)
		return isFloat && math.Abs(number) >= 1e6 && r.outputHas(fmt.Sprint(number))
	})) {
		number := fieldpath.As[float64](r.value(setting.Key))
		printed, spelling := fmt.Sprint(number), strconv.FormatFloat(number, 'f', -1, 64)
		if setting.Value.File != nil {
			written := setting.Value.Text()
			if strings.Trim(written, "-0123456789") == "" {
				spelling = written // the file may have more digits than a float keeps
			} else if written == printed {
				continue
			}
		}
		isSameKey := func(f finding.Finding) bool { return f.Value.Key == setting.Key.String() }
		if slices.ContainsFunc(r.warnings, isSameKey) {
			continue // checkSpellings has already warned about this value
		}
		found := r.respell(setting, spelling, printed, func(c change, _ bool) bool {
			return !isQuantity(c.path, fieldpath.As[string](c.before))
		})
		w := warning{rule: rule.FloatNotation, setting: setting}
		w.hint = "put the value in quotes, or print it with | int64"
		if found.warning != "" {
			w.hint = "print it with | int64"
		}
		form := "as " + printed
		if found.private {
			form = "with an exponent"
		}
		w.message = fmt.Sprintf("%s is installed %s, since Helm reads large numbers in values as floats",
			setting.Key, form)
		r.warnOfRespelling(w, found)
	}
}

// withoutWrittenExponents drops the validator's warnings about exponents that are written that way in a template
// or in the values. The validator cannot tell, because it only sees the output.
func (r *review) withoutWrittenExponents(findings []finding.Finding) []finding.Finding {
	written := map[reportedField]bool{}
	for _, p := range r.Problems {
		if p.Rule == rule.FloatNotation && p.Document.Rendered() {
			written[reportedField{r.Resource(p.Document), p.Path.String()}] = r.exponentsAreWritten(p.Document, p.Path)
		}
	}
	return slices.DeleteFunc(findings, func(f finding.Finding) bool {
		return f.Rule == rule.FloatNotation && written[reportedField{f.Resource, f.Path}]
	})
}

func (r *review) exponentsAreWritten(d *renderer.Document, at path) bool {
	traced := renderer.Trace([]*renderer.Document{d})[0]
	span := traced.Find(at).Value
	for offset := span.Start; ; offset++ {
		next := strings.Index(traced.Text[offset:span.End], "e+")
		if next < 0 {
			return offset > span.Start
		}
		offset += next
		hops := traced.Route(offset)
		if len(hops) == 0 {
			return false
		}
		last, exponent := hops[len(hops)-1], traced.Text[max(offset-1, 0):min(offset+len("e+00"), span.End)]
		if last.Action && !strings.Contains(last.Text(), exponent) && !r.isWrittenInInputs(traced, offset, exponent) {
			return false
		}
	}
}

func (r *review) isWrittenInInputs(traced *renderer.Document, offset int, exponent string) bool {
	inputs := traced.Inputs(renderer.Span{Start: offset, End: offset + 1})
	hasExponent := func(_ path, value any) bool { return strings.Contains(fieldpath.As[string](value), exponent) }
	return slices.ContainsFunc(inputs, func(input chartindex.Input) bool {
		place := r.Release.Setting(input.Key).Value
		isWritten := place.File != nil && strings.Contains(place.Text(), exponent)
		return isWritten || len(keysWhere(r.value(input.Key), hasExponent)) > 0
	})
}

// checkPrintedCollections warns about a list or a map that is printed in Go's notation, such as [a b].
func (r *review) checkPrintedCollections() {
	hasPrintedMap := r.outputHas("map[")
	var outer path
	for _, setting := range r.settings(keysWhere(r.values, func(key path, value any) bool {
		list, fields := fieldpath.As[[]any](value), fieldpath.As[map[string]any](value)
		if len(list) > 1 && !hasPrintedMap {
			first, isScalar := fieldpath.Text(list[0])
			return isScalar && r.outputHas("["+first+" ") && r.outputHas(fmt.Sprint(list))
		}
		return hasPrintedMap && len(key) > 0 && (len(fields) > 0 || len(list) > 1) && r.outputHas(fmt.Sprint(value))
	})) {
		if outer != nil && setting.Key.Within(outer) {
			continue
		}
		value, kind := r.value(setting.Key), "map"
		marked := fieldpath.New(marker).With(value, marker)
		if list, isList := value.([]any); isList {
			marked, kind = append(slices.Clip(list), marker), "list"
		}
		for _, c := range r.try(setting.Key, marked).changes {
			if !strings.Contains(fieldpath.As[string](c.after), strings.Trim(fmt.Sprint(marked), "[]")) {
				continue
			}
			outer = setting.Key
			w := warning{
				rule: rule.GoSyntax, setting: setting, templateAtFault: true,
				field: c.field, origin: c.origin(fmt.Sprint(value), 0),
				message: fmt.Sprintf("the %s %s is printed as one word, in Go's notation", kind, setting.Key),
				hint:    "print it with toJson or toYaml",
			}
			if _, takesText := r.declaredFor(setting).(string); takesText {
				w.templateAtFault, w.hint = false, "the chart expects a string here"
			} else if printers := r.settings(r.textsThatPrint(setting.Key)); len(printers) == 1 {
				w.templateAtFault, w.setting = false, printers[0]
			}
			r.warn(w)
		}
	}
}

// textsThatPrint returns the keys whose values are templates for tpl that print key directly.
func (r *review) textsThatPrint(key path) []path {
	chain := ".Values." + key[len(r.owningChart(key).Prefix):].String()
	return keysWhere(r.values, func(_ path, value any) bool {
		_, after, found := strings.Cut(fieldpath.As[string](value), chain)
		return found && strings.HasPrefix(strings.TrimLeft(strings.TrimPrefix(after, " | quote"), " -"), "}}")
	})
}

// declaredFor returns the chart's default for a key that the user sets, or nil.
func (r *review) declaredFor(setting renderer.Setting) any {
	if value, _ := r.declared(setting.Key); setting.Setter == renderer.User {
		return value
	}
	return nil
}
