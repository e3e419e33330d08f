package cli

import (
	"cmp"

	"helm-validate/internal/engine/diagnose"
	"helm-validate/internal/engine/explore"
	"helm-validate/internal/engine/finding"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// An examination is what one input showed under one combination of version and values.
type examination struct {
	target    *target
	findings  []finding.Finding
	resources []finding.Checked
	survey    *explore.Survey
}

func (t *target) examine(result judge.Result) examination {
	e := examination{target: t, findings: diagnose.Findings(result)}
	statuses := map[*renderer.Document]finding.Status{}
	for _, p := range result.Problems {
		if !p.Warning {
			statuses[p.Document] = finding.Invalid
		} else if p.Rule == validate.Unchecked {
			statuses[p.Document] = cmp.Or(statuses[p.Document], finding.Unchecked)
		}
	}
	for _, d := range result.Documents {
		checked := finding.Checked{Resource: result.Resource(d), File: d.Template, Status: cmp.Or(statuses[d], finding.Valid)}
		if source := d.Source(); source != nil {
			checked.File = source.Path
		}
		if result.Checker.Skips(d) && checked.Status == finding.Valid {
			checked.Status = finding.Skipped
		}
		e.resources = append(e.resources, checked)
	}
	return e
}

// failed is the result of an input that gives no documents.
func failed(failure *renderer.Failure) judge.Result {
	return judge.Result{Output: renderer.Output{Failures: []*renderer.Failure{failure}}}
}
