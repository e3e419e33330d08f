package explore

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/gotemplate"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine/diagnose"
	"helm-validate/internal/engine/finding"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// signs name what a render met, in a way that other renders can be compared with.
func signs(result judge.Result) (all []string) {
	for _, failure := range result.Failures {
		all = append(all, failureSign(failure))
	}
	for _, p := range result.Problems {
		all = append(all, problemSign(p))
	}
	return all
}

func failureSign(f *renderer.Failure) string {
	return fmt.Sprint(diagnose.Location(f.Origin.Place), f.Rule, f.Key)
}

func problemSign(p judge.Problem) string {
	if p.Document.Broken() {
		offset, reason := p.Document.Defect()
		line, _, _ := strings.Cut(p.Document.Text[offset:], "\n")
		return fmt.Sprint(p.Document.Template, reason, line)
	}
	return fmt.Sprint(p.Document.Template, p.Document.Head().Kind, p.Rule, p.Path, p.Warning)
}

// examine reports what is new in an outcome, under the smallest part of its plan that shows it.
func (x *exploration) examine(o outcome) {
	news := only(o.Result, func(s string) bool { return !x.judged[s] })
	news.Problems = slices.DeleteFunc(news.Problems, func(p judge.Problem) bool { return !o.plan.canProve(p) || o.isInvented(p) })
	news.Failures = slices.DeleteFunc(news.Failures, func(f *renderer.Failure) bool { return !o.plan.canProveFailure(f) })
	for _, sign := range signs(news) {
		if x.judged[sign] {
			continue
		}
		least := o
		for n := o.plan.size() - 1; n >= 0 && least.plan.size() > 1; n-- {
			if smaller := x.render(least.plan.without(n)); slices.Contains(signs(smaller.Result), sign) {
				least = smaller
			}
		}
		fresh := only(least.Result, func(s string) bool { return !x.judged[s] })
		for _, s := range signs(fresh) {
			x.judged[s] = true
		}
		if findings := x.ownOf(diagnose.Findings(fresh), least); len(findings) > 0 && x.confirms(least.plan, signs(fresh)) {
			for _, f := range findings {
				f.Reproduce, x.causes[f.Cause] = least.plan.String(), true
				x.Findings = append(x.Findings, f)
			}
		}
		x.Progress(x.renders)
	}
}

// confirms reports whether the whole chart shows what the templates within a plan's reach did.
func (x *exploration) confirms(p plan, met []string) bool {
	whole := signs(x.renderOnly(p, nil).Result)
	return !slices.ContainsFunc(met, func(sign string) bool { return !slices.Contains(whole, sign) })
}

// ownOf returns the findings of each mistake that is new, and is the chart's.
func (x *exploration) ownOf(findings []finding.Finding, o outcome) []finding.Finding {
	kept := map[finding.Cause]bool{}
	for _, f := range finding.Merge(findings) {
		// A value that is known to be wrong shows in other branches too.
		known := x.causes[f.Cause] || f.Value.Key != "" && x.causes[finding.Cause{Rule: f.Rule, Value: f.Value}]
		kept[f.Cause] = !known && (o.blamesChart(f) || f.Rule == renderer.InvalidYAML && x.isAsDeclared(o.plan))
	}
	return slices.DeleteFunc(findings, func(f finding.Finding) bool { return !kept[f.Cause] })
}

// only also leaves out the chart's own refusals, and resources that have no schema.
func only(result judge.Result, wanted func(sign string) bool) judge.Result {
	result.Failures = slices.DeleteFunc(slices.Clone(result.Failures), func(f *renderer.Failure) bool {
		return !isMistake(f) || !wanted(failureSign(f))
	})
	result.Problems = slices.DeleteFunc(slices.Clone(result.Problems), func(p judge.Problem) bool {
		return !isReportable(p) || !wanted(problemSign(p))
	})
	return result
}

func isMistake(f *renderer.Failure) bool {
	return f.Rule != renderer.ChartRefusal && f.Rule != renderer.ValuesSchema
}

// isInvented reports whether a problem may well come of a value that we made up.
func (o outcome) isInvented(p judge.Problem) bool {
	return slices.ContainsFunc(keysBehind(p), func(key fieldpath.Path) bool {
		return slices.ContainsFunc(o.plan.assignments, func(a assignment) bool { return a.isGuess() && a.key.Overlaps(key) })
	})
}

// literalRules are those whose findings can stand in a template's own text, whatever the values.
var literalRules = []string{validate.UnknownField, validate.RemovedAPI, validate.UnknownAPI, renderer.InvalidYAML}

// canProve reports whether a problem under this plan could be shown to be the chart's.
func (p plan) canProve(problem judge.Problem) bool {
	return !p.guesses() || slices.Contains(literalRules, problem.Rule)
}

func (p plan) canProveFailure(f *renderer.Failure) bool {
	return isMistake(f) && (!p.hasSamples() || f.Fault.Class == gotemplate.UnknownHelper)
}

func isReportable(p judge.Problem) bool { return p.Rule != validate.Unchecked }

// blamesChart reports whether a finding is the chart's mistake. It is not if our sample may
// have caused it, or if whoever switches the option on would set another value with it.
func (o outcome) blamesChart(f finding.Finding) bool {
	return (!o.plan.hasSamples() || o.inTemplate(f)) && !o.lacksCompanion(f) && !o.mistakesForSwitch(f)
}

// mistakesForSwitch reports whether we set true where the chart's false only stands for "none",
// as in limit: false, and a user would set a number.
func (o outcome) mistakesForSwitch(f finding.Finding) bool {
	return f.Rule == validate.WrongType && f.Fix.File == "" && slices.ContainsFunc(o.plan.assignments, func(a assignment) bool {
		return a.value == true && a.key.String() == f.Value.Key
	})
}

// isAsDeclared reports whether a plan has samples, and none that could break the YAML of a sound template.
func (x *exploration) isAsDeclared(p plan) bool {
	return p.hasSamples() && !slices.ContainsFunc(p.assignments, func(a assignment) bool { return a.sample && !x.sampler.isSafe(a) })
}

// inTemplate reports whether a finding stands whatever the sample is.
func (o outcome) inTemplate(f finding.Finding) bool {
	if f.Value.Key == "" && f.Rendered == nil {
		return slices.Contains(literalRules, f.Rule) && (f.Rule != renderer.InvalidYAML || f.Fix.File != "") || f.UnknownHelper
	}
	// A sample of a known field is valid, so if indenting it otherwise cures the finding,
	// the indent is at fault.
	return f.Fix.Moves && !o.plan.guesses()
}

func isKnownSample(value any) bool {
	for _, sample := range samples() {
		if _, isScalar := fieldpath.Text(sample); !isScalar && reflect.DeepEqual(sample, value) {
			return true
		}
	}
	return false
}

func (o outcome) lacksCompanion(f finding.Finding) bool {
	if f.Rule == validate.MissingField && f.Fix.File == "" || f.Rule == renderer.TemplateError && f.Fix.File == "" && f.Value.Key != "" {
		return true
	}
	for key, value := range fieldpath.Walk(o.Release.Values()) {
		if _, isSwitch := value.(bool); f.Value.Key != "" && key.String() == f.Value.Key {
			return !isSwitch && !truthy(value) && f.Fix.File == ""
		}
	}
	if f.Value.Key != "" {
		return f.Fix.File == "" // it is not set at all
	}
	return slices.ContainsFunc(o.Problems, func(p judge.Problem) bool {
		if p.Rule != f.Rule || p.Path.String() != f.Path {
			return false
		}
		value, _ := p.Path.Get(p.Document.Object())
		data := fieldpath.As[map[string]any](p.Document.Object(), "data") // the server warns of a Secret as a whole
		return p.Rule == validate.InvalidValue && hasBlank(value) || p.Rule == rule.ServerWarning && len(data) > 0 && hasBlank(data)
	})
}

// hasBlank reports whether a field, or one right under it, was left empty.
func hasBlank(value any) bool {
	for _, child := range fieldpath.Children(value) {
		if child == nil || child == "" {
			return true
		}
	}
	return !truthy(value)
}
