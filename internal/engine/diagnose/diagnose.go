// Package diagnose turns problems into findings. It traces each problem to the line that must be edited
// and to the value that supplied the text, and looks for an edit that fixes it.
//
// A candidate edit is called a repair. A repair becomes a finding's fix only if it passes two tests. A trial render,
// which is a render with the edit applied, must show that the problem is gone. Package meaning must then find that the
// edit changes nothing else.
package diagnose

import (
	"cmp"
	"maps"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/once"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/engine/admission"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/meaning"
	"helm-validate/internal/finding"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// A diagnosis holds the state that is shared while the problems of one result are explained.
type diagnosis struct {
	judge.Result
	trials *trials
	// blamedKeys holds the keys that earlier findings have blamed.
	blamedKeys map[string]bool
	// reparsings caches, by template, the texts that the template passes to fromYaml.
	reparsings once.PerKey[string, reparsing]
	// mentions caches the keys that each template can read.
	mentions once.PerKey[string, *flow.Key]
	meaning  *meaning.Checker
	// judged caches the problems of the documents that were rendered to check a repair for side effects.
	judged once.PerKey[*renderer.Document, []judge.Problem]
}

// Findings returns a finding for each problem and each failure, not yet merged or redacted. Findings that come
// from the same mistake have the same Cause, and the first of them explains it best.
func Findings(result judge.Result) []finding.Finding {
	if len(result.Problems) == 0 && len(result.Failures) == 0 {
		return nil
	}
	d := &diagnosis{Result: result, trials: newTrials(result), blamedKeys: map[string]bool{}}
	d.meaning = meaning.NewChecker(result)
	located := d.locateProblems()
	var findings []finding.Finding
	for _, failure := range result.Failures {
		f := d.explainFailure(failure)
		if failure.Rule == renderer.ValuesSchema && f.Value.Key != "" && d.setter(failure.Key) != renderer.Nobody {
			f.Cause = causedBy(f.Value) // a bad global is one mistake, however many subcharts reject it
		}
		ignoreByValue(&f, d.Release)
		findings = append(findings, f)
	}
	for _, lp := range located {
		// A bug in tracing or in a repair may lose a finding's location or hint, but never the finding itself.
		if !d.Checker.Panics.Run(func() { findings = append(findings, d.describe(lp, d.explain(lp))) }) {
			findings = append(findings, d.describe(lp, explanation{origin: renderer.Origin{Approximate: true}}))
		}
	}
	return findings
}

// An explanation is what the diagnosis has found out about one problem.
type explanation struct {
	origin renderer.Origin
	from   valueSources
	// message, if set, replaces the problem's own message.
	message, hint string
	repair        *repair
	// fixedBy is set if the repair of an earlier finding also removes this problem.
	fixedBy *sharedFix
	// elsewhere is set if the mistake is in text that does not appear in the document, such as fromYaml's input.
	elsewhere bool
	// unsearched is set if the budget for trial renders ran out before a repair could be looked for.
	unsearched bool
}

// explain finds the origin of a problem, the values behind it and, if possible, a repair.
func (d *diagnosis) explain(lp *locatedProblem) explanation {
	e := explanation{origin: lp.traced.Origin(lp.span), hint: lp.Hint, fixedBy: d.trials.sharedFixOf(lp)}
	if e.origin.File == nil {
		e.origin = inspect.Guess(lp.traced, lp.Path)
		return e
	}
	if !lp.exact {
		e.origin.Approximate = true
		return e
	}
	switch {
	case e.fixedBy != nil:
		if e.fixedBy.editsValue { // name the value, so that an ignore comment on its line hides this finding too
			e.from.sources = firstN(lp.bestSources(), 1)
		}
	case lp.Stage != admission.None:
		d.explainObjection(lp, &e)
	case !d.blameMilliLimit(lp, &e):
		e.from = d.findSources(lp)
		d.findRepair(lp, &e)
		if e.repair == nil && e.message == "" {
			e.from = d.blameNeighbour(lp, e.from)
		}
	}
	return e
}

// describe builds the finding for an explained problem.
func (d *diagnosis) describe(lp *locatedProblem, e explanation) finding.Finding {
	f := finding.Finding{
		Severity: severity(lp.Warning), Rule: lp.Rule, Message: cmp.Or(e.message, lp.Message), Hint: e.hint,
		Resource: d.Resource(lp.Document), Path: lp.Path.String(), Minor: lp.Minor,
	}
	if e.message != "" && lp.RefusedAsOf != "" {
		f.Message += " (as of " + lp.RefusedAsOf + ")"
	}
	place(&f, e.origin)
	if e.origin.File == nil {
		f.Location = locateInOutput(lp)
	}
	if e.origin.File == nil || !e.elsewhere && e.origin.Line().Text() != lineAt(lp.traced.Text, lp.span.Start) {
		for _, line := range renderedLines(lp.traced.Text, lp.span.Start) {
			f.Rendered = append(f.Rendered, lp.traced.Text[line.Start:line.End])
		}
	}
	f.Value, f.OtherValues = e.from.describe()
	ignoreByValue(&f, lp.traced.Release())
	if e.valueAtFault(lp) {
		leadWithValue(&f, lp, e.from)
	}
	if e.repair != nil && e.repair.edit.File != nil {
		e.repair.addFix(&f, lp, e.from)
	}
	f.Inherited = inspect.InSubchart(lp.Document) && !e.from.setAboveSubchart() && lp.Rule != validate.Unchecked
	f.Cause = cause(lp, e, f)
	if e.fixedBy == nil {
		f.Cause.Text += strings.Join(lp.ServerText, "\n") // two policies that reject one field stay two findings
	}
	if f.Cause == causedBy(f.Value) {
		d.blamedKeys[f.Value.Key] = true
	}
	if e.repair != nil {
		d.trials.remember(e.repair, sharedFix{f.Cause, f.Lead == finding.ByValue})
	}
	f.Exposure = d.exposure(lp, e)
	return f
}

// cause returns the key by which findings are merged. Two findings are the same mistake if they blame the same
// value, or else if the same text from the same place causes both.
func cause(lp *locatedProblem, e explanation, f finding.Finding) finding.Cause {
	here := finding.Cause{Rule: lp.Rule, Location: f.Location, Value: finding.Value{Key: f.Value.Key}, Text: lp.text()}
	switch {
	case e.fixedBy != nil:
		return e.fixedBy.cause
	case lp.Rule == validate.Unchecked:
		return finding.Cause{Rule: lp.Rule, Text: f.Resource.APIVersion + " " + f.Resource.Kind}
	case lp.Rule == rule.NotInCluster && lp.Stage == admission.Request:
		return finding.Cause{Rule: lp.Rule} // the engine adds the server's text, which names the missing object
	case e.elsewhere:
		return finding.Cause{Location: f.Location, Text: e.message}
	case f.Value.Key != "" && e.from.isCause && lp.Refused():
		return causedBy(f.Value)
	case f.Lead == finding.ByValue && len(lp.entry.Path) < len(lp.Path): // each missing field is its own mistake
		return finding.Cause{Rule: lp.Rule, Value: f.Value, Text: lp.Path.Field()}
	case f.Lead == finding.ByValue && !lp.Refused():
		return finding.Cause{Rule: lp.Rule, Value: f.Value}
	case f.Lead == finding.ByValue:
		return causedBy(f.Value)
	case lp.Rule == validate.MissingField || e.origin.Approximate:
		here.Text = lp.Path.Field()
	case lp.Refused():
		here.Rule = "" // the same text can break different rules in the places where it is printed
	}
	return here
}

func causedBy(value finding.Value) finding.Cause { return finding.Cause{Value: value} }

func severity(warning bool) finding.Severity {
	if warning {
		return finding.Warning
	}
	return finding.Error
}

// value returns the release's value for key, or nil.
func (d *diagnosis) value(key renderer.Path) any { return key.At(d.Release.Values()) }

func (d *diagnosis) setter(key renderer.Path) renderer.Setter { return d.Release.Setting(key).Setter }

// changeTo returns the change that sets one key of the release's values.
func (d *diagnosis) changeTo(key renderer.Path, value any) renderer.Change {
	return renderer.Change{Values: withValue(d.Release.Values(), key, value)}
}

// withValue returns a copy of values in which key is set to value.
func withValue(values map[string]any, key renderer.Path, value any) map[string]any {
	return fieldpath.As[map[string]any](key.With(values, value))
}

// withoutKey returns a copy of values from which key is removed.
func withoutKey(values map[string]any, key renderer.Path) map[string]any {
	return fieldpath.As[map[string]any](key.Without(values))
}

// defaultOf returns the chart's default for key, or nil.
func defaultOf(release *renderer.Release, key renderer.Path) any {
	value, _ := inspect.Default(release, key)
	return value
}

func isMap(value any) bool  { return gotemplate.KindOf(value) == gotemplate.Map }
func isList(value any) bool { return gotemplate.KindOf(value) == gotemplate.List }

func has(d *renderer.Document, path renderer.Path) bool {
	_, present := path.Get(d.Object())
	return present
}

// similarKey returns the key of the map fields that word is probably a typo of, or "".
func similarKey(fields any, word string) (key string, certain bool) {
	return spelling.Suggest(word, maps.Keys(fieldpath.As[map[string]any](fields)))
}

// firstN returns the first n items, or all of them if there are fewer.
func firstN[T any](items []T, n int) []T { return items[:min(len(items), n)] }
