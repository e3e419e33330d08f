// Package diagnose turns problems into findings: it traces each to the line that must be
// edited and the value that supplied it, and looks for an edit that makes it go away.
package diagnose

import (
	"fmt"

	"helm-validate/internal/engine/finding"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// A diagnosis explains the problems of one result.
type diagnosis struct {
	judge.Result
	censor *censor
	trials *trials
	// guilty holds the keys that are known to be at fault.
	guilty map[string]bool
}

// Findings returns one finding for each mistake.
func Findings(result judge.Result) []finding.Finding {
	if len(result.Problems) == 0 && len(result.Failures) == 0 {
		return nil
	}
	d := &diagnosis{Result: result, censor: newCensor(result), guilty: map[string]bool{}}
	symptoms := d.symptoms()
	d.trials = newTrials(result) // its clock starts once tracing is done
	var findings []finding.Finding
	for _, failure := range result.Failures {
		findings = append(findings, d.explainFailure(failure))
	}
	for _, s := range symptoms {
		if cure := d.trials.cureOf(s); cure != "" {
			findings = append(findings, finding.Finding{Cause: cure, Resource: d.Resource(s.Document), Severity: finding.Warning, Inherited: true})
			continue
		}
		findings = append(findings, d.explainSafely(s))
	}
	return finding.Merge(findings)
}

// An explanation is all that was learnt of a symptom.
type explanation struct {
	origin renderer.Origin
	supply supply
	hint   string
	repair *repair
}

func (d *diagnosis) explain(s *symptom) explanation {
	e := explanation{origin: s.traced.Origin(s.span), hint: s.Hint}
	if e.origin.File == nil {
		e.origin = s.traced.Guess(s.Path)
		return e
	}
	if !s.exact {
		e.origin.Approximate = true
		return e
	}
	e.supply = d.findSupply(s)
	d.findRepair(s, &e)
	return e
}

func (d *diagnosis) describe(s *symptom, e explanation) finding.Finding {
	f := finding.Finding{
		Severity: severity(s.Warning), Rule: s.Rule, Message: s.Message, Hint: e.hint,
		Resource: d.Resource(s.Document), Path: s.Path.String(),
	}
	place(&f, e.origin)
	if e.origin.File == nil {
		f.Location = locateInOutput(s)
	}
	if e.origin.File == nil || e.origin.Line().Text() != lineAt(s.traced.Text, s.span.Start) {
		f.Rendered = renderedLines(s.traced.Text, s.span.Start)
	}
	f.Value, f.OtherValues = e.supply.describe()
	if e.repair != nil && e.repair.edit.File != nil {
		f.Fix = fixOf(e.repair.edit)
		f.Fix.Moves = e.repair.moves
	}
	f.Inherited = s.Document.InSubchart() && !e.supply.fromOutside() && s.Rule != validate.Unchecked
	f.Cause = cause(s, e, f)
	if f.Cause == causedBy(f.Value) {
		d.guilty[f.Value.Key] = true
	}
	if e.repair != nil {
		d.trials.remember(e.repair, f.Cause)
	}
	d.censor.apply(&f, s, e)
	return f
}

// cause tells which findings are one mistake: those with one value at fault, or else with
// the same text from the same place.
func cause(s *symptom, e explanation, f finding.Finding) string {
	switch {
	case s.Rule == validate.Unchecked:
		return fmt.Sprint(s.Rule, f.Resource.APIVersion, f.Resource.Kind)
	case f.Value.Key != "" && e.supply.decisive && !s.Warning:
		return causedBy(f.Value)
	case s.Rule == validate.MissingField || e.origin.Approximate:
		return fmt.Sprint(f.Location, s.Rule, s.Path.Field(), e.origin.Approximate, f.Value.Key)
	case s.Warning:
		return fmt.Sprint(f.Location, s.Rule, s.text(), f.Value.Key)
	}
	return fmt.Sprint(f.Location, s.text(), f.Value.Key)
}

func causedBy(value finding.Value) string { return value.String() }

func severity(warning bool) finding.Severity {
	if warning {
		return finding.Warning
	}
	return finding.Error
}
