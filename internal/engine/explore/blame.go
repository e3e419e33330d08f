package explore

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/engine/diagnose"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// signatures returns a string that identifies each failure and problem of a render. The same mistake has the same
// signature in other renders.
func signatures(result judge.Result) (all []string) {
	for _, failure := range result.Failures {
		all = append(all, failureSignature(failure))
	}
	for _, p := range result.Problems {
		all = append(all, problemSignature(p))
	}
	return all
}

func failureSignature(f *renderer.Failure) string {
	return fmt.Sprint(finding.LocationOf(f.Origin.Place), f.Rule, f.Key)
}

func problemSignature(p judge.Problem) string {
	if p.Document.Broken() {
		offset, reason := p.Document.Defect()
		line, _, _ := strings.Cut(p.Document.Text[offset:], "\n")
		return fmt.Sprint(p.Document.Template, reason, line)
	}
	return fmt.Sprint(p.Document.Template, p.Document.Head().Kind, p.Rule, p.Path, p.Warning)
}

// reportNew reports the new problems and failures of an outcome. For each, it first shrinks the plan
// to the changes that are needed to reproduce it.
func (x *exploration) reportNew(o outcome) {
	unseen := x.unseenIn(o.Result)
	unseen.Problems = slices.DeleteFunc(unseen.Problems, func(p judge.Problem) bool {
		return !o.plan.canBlameChart(p) || o.comesFromGuess(p)
	})
	unseen.Failures = slices.DeleteFunc(unseen.Failures, func(f *renderer.Failure) bool {
		return !o.plan.canBlameChartForFailure(f)
	})
	for _, signature := range signatures(unseen) {
		if x.seen.Has(signature) {
			continue
		}
		smallest := o
		for n := o.plan.size() - 1; n >= 0 && smallest.plan.size() > 1; n-- {
			if smaller := x.render(smallest.plan.without(n)); slices.Contains(signatures(smaller.Result), signature) {
				smallest = smaller
			}
		}
		fresh := x.unseenIn(smallest.Result)
		x.seen.Insert(signatures(fresh)...)
		findings := x.chartMistakes(diagnose.Findings(fresh), smallest)
		if len(findings) > 0 && x.confirms(smallest.plan, signatures(fresh)) {
			for _, f := range findings {
				f.Reproduce = smallest.plan.String()
				x.causes[f.Cause] = true
				x.Findings = append(x.Findings, f)
			}
		}
		x.Progress(x.renders)
	}
}

// confirms reports whether a render of the whole chart has all the signatures in found, which come from a render of
// only the affected templates.
func (x *exploration) confirms(p plan, found []string) bool {
	return sets.New(signatures(x.renderOnly(p, nil).Result)...).HasAll(found...)
}

// chartMistakes keeps the findings whose cause is new and is a mistake in the chart.
func (x *exploration) chartMistakes(findings []finding.Finding, o outcome) []finding.Finding {
	kept := map[finding.Cause]bool{}
	for _, f := range finding.Merge(findings) {
		// A value that was already reported as wrong causes the same finding in other branches.
		known := x.causes[f.Cause] || f.Value.Key != "" && x.causes[finding.Cause{Rule: f.Rule, Value: f.Value}]
		kept[f.Cause] = !known && (o.blamesChart(f) || f.Rule == renderer.InvalidYAML && x.hasOnlySafeSamples(o.plan))
	}
	return slices.DeleteFunc(findings, func(f finding.Finding) bool { return !kept[f.Cause] })
}

// unseenIn keeps the failures and problems with a new signature. It always drops errors that the chart
// raises on purpose, with fail, required or its values schema, and notes about kinds that have no schema.
func (x *exploration) unseenIn(result judge.Result) judge.Result {
	result.Failures = slices.DeleteFunc(slices.Clone(result.Failures), func(f *renderer.Failure) bool {
		return !isMistake(f) || x.seen.Has(failureSignature(f))
	})
	result.Problems = slices.DeleteFunc(slices.Clone(result.Problems), func(p judge.Problem) bool {
		return !isReportable(p) || x.seen.Has(problemSignature(p))
	})
	return result
}

func isMistake(f *renderer.Failure) bool {
	return f.Rule != renderer.ChartRefusal && f.Rule != renderer.ValuesSchema
}

// comesFromGuess reports whether the field with the problem may have been printed from a value that we guessed.
func (o outcome) comesFromGuess(p judge.Problem) bool {
	return slices.ContainsFunc(sourceKeys(p), func(key fieldpath.Path) bool {
		isSource := func(a assignment) bool { return a.isGuess() && a.key.Overlaps(key) }
		return slices.ContainsFunc(o.plan.assignments, isSource)
	})
}

// canBlameChart reports whether a problem seen under this plan could be the chart's mistake and not the result
// of a value that we guessed.
func (p plan) canBlameChart(problem judge.Problem) bool {
	return !p.hasGuesses() || rule.Has(problem.Rule, rule.InLiteralText)
}

func (p plan) canBlameChartForFailure(f *renderer.Failure) bool {
	return isMistake(f) && (!p.hasSamples() || f.Explanation.Class == gotemplate.UnknownHelper)
}

func isReportable(p judge.Problem) bool { return p.Rule != validate.Unchecked }

// blamesChart reports whether a finding is the chart's mistake. A finding is not the chart's mistake if a sample, which
// is a value that we made up, may have caused it, or if a user who turns the option on would also set another value.
func (o outcome) blamesChart(f finding.Finding) bool {
	return (!o.plan.hasSamples() || o.inTemplate(f)) && !o.needsAnotherValue(f) && !o.mistookForSwitch(f)
}

// mistookForSwitch reports whether the plan set a key to true that is not really a boolean. In a
// default such as limit: false, false means "none", and a user would set a number.
func (o outcome) mistookForSwitch(f finding.Finding) bool {
	setsTrue := func(a assignment) bool { return a.value == true && a.key.String() == f.Value.Key }
	return f.Rule == validate.WrongType && f.Fix.File == "" && slices.ContainsFunc(o.plan.assignments, setsTrue)
}

// hasOnlySafeSamples reports whether a plan has samples, and none could make a correct template print invalid YAML.
func (x *exploration) hasOnlySafeSamples(p plan) bool {
	isUnsafe := func(a assignment) bool { return a.sample && !x.sampler.isSafe(a) }
	return p.hasSamples() && !slices.ContainsFunc(p.assignments, isUnsafe)
}

// inTemplate reports whether the mistake is in the template's own text, so that it would occur with any sample.
func (o outcome) inTemplate(f finding.Finding) bool {
	// The name of a field can be the template's own text, even if a sample is printed after it.
	isLiteralName := f.Rule == validate.UnknownField && !strings.Contains(f.Exposure.Source.Text(), "{{")
	if f.Value.Key == "" && (f.Rendered == nil || isLiteralName) {
		return f.UnknownHelper ||
			rule.Has(f.Rule, rule.InLiteralText) && (f.Rule != renderer.InvalidYAML || f.Fix.File != "")
	}
	// A sample from samples.yaml is valid. So if changing its indentation fixes the finding, the template is wrong.
	return f.Fix.LayoutOnly && !o.plan.hasGuesses()
}

// isKnownSample reports whether a value is one of the maps or lists in samples.yaml.
func isKnownSample(value any) bool {
	for _, sample := range samples() {
		if !fieldpath.IsScalar(sample) && reflect.DeepEqual(sample, value) {
			return true
		}
	}
	return false
}

// needsAnotherValue reports whether a finding only means that a related value is empty, like the host
// of an Ingress that the plan enabled.
func (o outcome) needsAnotherValue(f finding.Finding) bool {
	if f.Rule == validate.MissingField && slices.ContainsFunc(o.problemsOf(f), o.isOmittedByChart) {
		return false
	}
	if f.Fix.File == "" && (f.Rule == validate.MissingField || f.Rule == renderer.TemplateError && f.Value.Key != "") {
		return true
	}
	for key, value := range fieldpath.Walk(o.Release.Values()) {
		if f.Value.Key != "" && key.String() == f.Value.Key {
			_, isSwitch := value.(bool)
			return !isSwitch && !gotemplate.IsTrue(value) && f.Fix.File == ""
		}
	}
	if f.Value.Key != "" {
		return f.Fix.File == "" // the key is not set at all
	}
	return slices.ContainsFunc(o.problemsOf(f), func(p judge.Problem) bool {
		value := p.Path.At(p.Document.Object())
		// The API server's warning about a Secret names no field, so look at all of its data.
		data := fieldpath.As[map[string]any](p.Document.Object(), "data")
		return p.Rule == validate.InvalidValue && hasBlank(value) ||
			p.Rule == rule.ServerWarning && len(data) > 0 && hasBlank(data)
	})
}

// problemsOf returns the problems that a finding may have been made from.
func (o outcome) problemsOf(f finding.Finding) []judge.Problem {
	return slices.DeleteFunc(slices.Clone(o.Problems), func(p judge.Problem) bool {
		return p.Rule != f.Rule || p.Path.String() != f.Path
	})
}

// isOmittedByChart reports whether a required field is missing, and the chart gives the user no sign, such as an empty
// default, that they must supply it. There are two cases. In the first, the field is printed from a key that the
// chart's own default entry lacks. In the second, the template writes the neighbouring fields itself, and the chart
// never mentions the missing field.
func (o outcome) isOmittedByChart(p judge.Problem) bool {
	name, values := p.Path.Field(), o.Release.Values()
	if _, isPrinted := p.Path.Get(p.Document.Object()); isPrinted {
		return slices.ContainsFunc(sourceKeys(p), func(key fieldpath.Path) bool {
			_, isDeclared := key.Get(values)
			entry := key.Parent()
			return !isDeclared && key.Field() == name && len(entry) > 0 &&
				gotemplate.IsTrue(entry.At(values)) && o.Release.Setting(entry).Setter != renderer.User
		})
	}
	for c := range o.Release.Index.Top.All {
		mentions := func(t *gotemplate.Template) bool { return strings.Contains(t.Text, name+":") }
		isDocumented := c.Defaults.File != nil && strings.Contains(c.Defaults.File.Text, name)
		if isDocumented || slices.ContainsFunc(c.Templates, mentions) {
			return false
		}
	}
	siblings := fieldpath.As[map[string]any](p.Path.Parent().At(p.Document.Object()))
	for sibling := range siblings {
		route := p.Document.Route(p.Document.Find(p.Path.Parent().Child(sibling)).Key.Start)
		if len(route) == 0 || route[len(route)-1].Action {
			return false
		}
	}
	return len(siblings) > 0
}

// hasBlank reports whether a value or one of its direct children is empty.
func hasBlank(value any) bool {
	for _, child := range fieldpath.Children(value) {
		if child == nil || child == "" {
			return true
		}
	}
	return !gotemplate.IsTrue(value)
}
