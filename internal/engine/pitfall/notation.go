package pitfall

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// checkLargeNumbers finds a whole number that Go prints with an exponent.
func (r *review) checkLargeNumbers() {
	if !r.shows("e+") {
		return
	}
	for _, setting := range r.settings(keysWhere(r.values, func(_ path, value any) bool {
		number, isFloat := value.(float64)
		return isFloat && math.Abs(number) >= 1e6 && r.shows(fmt.Sprint(number))
	})) {
		number := fieldpath.As[float64](r.value(setting.Key))
		printed, spelling := fmt.Sprint(number), strconv.FormatFloat(number, 'f', -1, 64)
		if setting.Value.File != nil {
			written := setting.Value.Text()
			if strings.Trim(written, "-0123456789") == "" {
				spelling = written // which may have more digits than a float keeps
			} else if written == printed {
				continue
			}
		}
		if slices.ContainsFunc(r.warnings, func(f finding.Finding) bool { return f.Value.Key == setting.Key.String() }) {
			continue // its spelling is lost as well
		}
		found := r.respell(setting, spelling, printed, func(c change, _ bool) bool { return !isQuantity(c.path, fieldpath.As[string](c.before)) })
		w := warning{
			rule: rule.FloatNotation, setting: setting, fix: found.fix, evident: true,
			hint:    "put the value in quotes, or print it with | int64",
			message: fmt.Sprintf("%s is installed as %s, since Helm reads large numbers in values as floats", setting.Key, printed),
		}
		if found.warning != "" {
			w.hint = "print it with | int64"
		}
		if found.private {
			w.message = fmt.Sprintf("%s is installed with an exponent, since Helm reads large numbers in values as floats", setting.Key)
		}
		for i := range found.fields {
			w.field, w.origin = found.fields[i], found.origins[i]
			r.warn(w)
		}
	}
}

// withoutWrittenExponents drops the validator's warnings of exponents that someone wrote so,
// in a template or in a text of the values. The validator only sees the output.
func (r *review) withoutWrittenExponents(findings []finding.Finding) []finding.Finding {
	type field struct {
		resource finding.Resource
		path     string
	}
	written := map[field]bool{}
	for _, p := range r.Problems {
		if p.Rule == rule.FloatNotation && p.Document.Rendered() {
			written[field{r.Resource(p.Document), p.Path.String()}] = r.exponentsAreWritten(p.Document, p.Path)
		}
	}
	return slices.DeleteFunc(findings, func(f finding.Finding) bool {
		return f.Rule == rule.FloatNotation && written[field{f.Resource, f.Path}]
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
	return slices.ContainsFunc(traced.Inputs(renderer.Span{Start: offset, End: offset + 1}), func(input renderer.Input) bool {
		value := r.value(input.Key)
		if place := r.Release.Setting(input.Key).Value; place.File != nil && strings.Contains(place.Text(), exponent) {
			return true
		}
		return len(keysWhere(value, func(_ path, value any) bool { return strings.Contains(fieldpath.As[string](value), exponent) })) > 0
	})
}

// marker is a text that no chart has.
const marker = "helm-validate-marker"

// checkPrintedCollections finds a list or a map that is printed in Go's notation, as [a b].
func (r *review) checkPrintedCollections() {
	showsMap := r.shows("map[")
	var outer path
	for _, setting := range r.settings(keysWhere(r.values, func(key path, value any) bool {
		list, fields := fieldpath.As[[]any](value), fieldpath.As[map[string]any](value)
		if len(list) > 1 && !showsMap {
			first, isScalar := fieldpath.Text(list[0])
			return isScalar && r.shows("["+first+" ") && r.shows(fmt.Sprint(list))
		}
		return showsMap && len(key) > 0 && (len(fields) > 0 || len(list) > 1) && r.shows(fmt.Sprint(value))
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
				rule: rule.GoSyntax, setting: setting, field: c.field, origin: c.origin(fmt.Sprint(value), 0), templateAtFault: true,
				message: fmt.Sprintf("the %s %s is printed as one word, in Go's notation", kind, setting.Key),
				hint:    "print it with toJson or toYaml",
			}
			if _, takesText := r.declaredFor(setting).(string); takesText {
				w.templateAtFault, w.hint = false, "the chart takes a text here"
			} else if printers := r.settings(r.textsThatPrint(setting.Key)); len(printers) == 1 {
				w.templateAtFault, w.setting = false, printers[0]
			}
			r.warn(w)
		}
	}
}

// textsThatPrint returns the values that are templates for tpl, and end an action with a key.
func (r *review) textsThatPrint(key path) []path {
	chain := ".Values." + key[len(r.chartUnder(key).Prefix):].String()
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
