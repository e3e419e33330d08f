// Package diagnose turns problems into findings: it traces each to the line that must be
// edited and the value that supplied it, and looks for an edit that makes it go away.
package diagnose

import (
	"cmp"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/engine/admission"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/meaning"
	"helm-validate/internal/finding"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// A diagnosis explains the problems of one result.
type diagnosis struct {
	judge.Result
	trials *trials
	// guilty holds the keys that are known to be at fault.
	guilty map[string]bool
	// reparsings are by template.
	reparsings map[string]*reparsing
	// mentions are the keys that each template can read.
	mentions map[string]*flow.Key
	meaning  *meaning.Checker
	// judged has the problems of the documents that the check of meaning has rendered.
	judged map[*renderer.Document][]judge.Problem
}

// Findings returns one for each problem and each failure, neither merged nor redacted. Those
// of one mistake have the same cause, and the first of them explains it best.
func Findings(result judge.Result) []finding.Finding {
	if len(result.Problems) == 0 && len(result.Failures) == 0 {
		return nil
	}
	d := &diagnosis{
		Result:     result,
		trials:     newTrials(result),
		guilty:     map[string]bool{},
		reparsings: map[string]*reparsing{},
		mentions:   map[string]*flow.Key{},
		meaning:    meaning.NewChecker(result),
		judged:     map[*renderer.Document][]judge.Problem{},
	}
	symptoms := d.symptoms()
	var findings []finding.Finding
	for _, failure := range result.Failures {
		f := d.explainFailure(failure)
		if failure.Rule == renderer.ValuesSchema && f.Value.Key != "" && d.Release.Setting(failure.Key).Setter != renderer.Nobody {
			f.Cause = causedBy(f.Value) // a global is one mistake, in whichever subcharts it is refused
		}
		ignoreByValue(&f, d.Release)
		findings = append(findings, f)
	}
	for _, s := range symptoms {
		findings = append(findings, d.explainSafely(s))
	}
	return findings
}

// An explanation is all that was learnt of a symptom.
type explanation struct {
	origin renderer.Origin
	supply supply
	// message, if set, tells the mistake better than the problem's own.
	message, hint string
	repair        *repair
	// curedWith is another finding's repair, which ends this symptom too.
	curedWith *cure
	// elsewhere is set if the mistake is in a text that the document does not have.
	elsewhere bool
	// unsearched is set if the budget allowed no search for a repair.
	unsearched bool
}

func (d *diagnosis) explain(s *symptom) explanation {
	e := explanation{origin: s.traced.Origin(s.span), hint: s.Hint, curedWith: d.trials.cureOf(s)}
	if e.origin.File == nil {
		e.origin = inspect.Guess(s.traced, s.Path)
		return e
	}
	if !s.exact {
		e.origin.Approximate = true
		return e
	}
	switch {
	case e.curedWith == nil && s.Stage != admission.None:
		d.explainObjection(s, &e)
	case e.curedWith == nil:
		e.supply = d.findSupply(s)
		if d.findRepair(s, &e); e.repair == nil && e.message == "" {
			e.supply = d.blameNeighbour(s, e.supply)
		}
	case e.curedWith.ofValue: // so that a comment on the value's line hides this one too
		sources := s.bestSources()
		e.supply.sources = sources[:min(len(sources), 1)]
	}
	return e
}

func (d *diagnosis) describe(s *symptom, e explanation) finding.Finding {
	f := finding.Finding{
		Severity: severity(s.Warning), Rule: s.Rule, Message: cmp.Or(e.message, s.Message), Hint: e.hint,
		Resource: d.Resource(s.Document), Path: s.Path.String(),
	}
	if e.message != "" && s.RefusedAsOf != "" {
		f.Message += " (as of " + s.RefusedAsOf + ")"
	}
	place(&f, e.origin)
	if e.origin.File == nil {
		f.Location = locateInOutput(s)
	}
	if e.origin.File == nil || !e.elsewhere && e.origin.Line().Text() != lineAt(s.traced.Text, s.span.Start) {
		for _, line := range renderedLines(s.traced.Text, s.span.Start) {
			f.Rendered = append(f.Rendered, s.traced.Text[line.Start:line.End])
		}
	}
	f.Value, f.OtherValues = e.supply.describe()
	if ignoreByValue(&f, s.traced.Release()); e.valueAtFault(s) {
		leadWithValue(&f, s, e.supply)
	}
	if e.repair != nil && e.repair.edit.File != nil {
		e.repair.addFix(&f, s, e.supply)
	}
	f.Inherited = inspect.InSubchart(s.Document) && !e.supply.fromOutside() && s.Rule != validate.Unchecked
	if f.Cause = cause(s, e, f); e.curedWith == nil {
		f.Cause.Text += strings.Join(s.ServerText, "\n") // two policies against one field are two things to mend
	}
	if f.Cause == causedBy(f.Value) {
		d.guilty[f.Value.Key] = true
	}
	if e.repair != nil {
		d.trials.remember(e.repair, cure{f.Cause, f.Lead == finding.ByValue})
	}
	f.Exposure = d.exposure(s, e)
	return f
}

// cause tells which findings are one mistake: those with one value at fault, or else with
// the same text from the same place.
func cause(s *symptom, e explanation, f finding.Finding) finding.Cause {
	here := finding.Cause{Rule: s.Rule, Location: f.Location, Value: finding.Value{Key: f.Value.Key}, Text: s.text()}
	switch {
	case e.curedWith != nil:
		return e.curedWith.cause
	case s.Rule == validate.Unchecked:
		return finding.Cause{Rule: s.Rule, Text: f.Resource.APIVersion + " " + f.Resource.Kind}
	case s.Rule == rule.NotInCluster && s.Stage == admission.Request:
		return finding.Cause{Rule: s.Rule} // and its echo, which names what all these objects miss
	case e.elsewhere:
		return finding.Cause{Location: f.Location, Text: e.message}
	case f.Value.Key != "" && e.supply.decisive && s.Refused():
		return causedBy(f.Value)
	case f.Lead == finding.ByValue && len(s.entry.Path) < len(s.Path): // one map can lack several fields
		return finding.Cause{Rule: s.Rule, Value: f.Value, Text: s.Path.Field()}
	case f.Lead == finding.ByValue && !s.Refused():
		return finding.Cause{Rule: s.Rule, Value: f.Value}
	case f.Lead == finding.ByValue:
		return causedBy(f.Value)
	case s.Rule == validate.MissingField || e.origin.Approximate:
		here.Text = s.Path.Field()
	case s.Refused():
		here.Rule = "" // one text can break several rules, in several places that it is printed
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
