package report

import (
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/finding"
)

// mostUnfolded is how many warnings of what was not checked are shown one by one.
const mostUnfolded = 3

// Fold makes one warning of the many that say the same of a repository: that a chart, a source
// or a schema is not at hand. The report must have been combined.
func Fold(report finding.Report) finding.Report {
	for _, r := range rule.All() {
		if !rule.Has(r.ID, rule.NotChecked) {
			continue
		}
		isOne := func(f finding.Finding) bool { return f.Rule == r.ID && f.Severity == finding.Warning }
		var all []finding.Finding
		for _, f := range report.Findings {
			if isOne(f) {
				all = append(all, f)
			}
		}
		if len(all) <= mostUnfolded {
			continue
		}
		first := slices.IndexFunc(report.Findings, isOne)
		report.Findings = slices.Insert(slices.DeleteFunc(report.Findings, isOne), first, folded(all))
		report.Summary.Warnings -= len(all) - 1
	}
	return report
}

func folded(all []finding.Finding) finding.Finding {
	f := finding.Finding{Severity: finding.Warning, Rule: all[0].Rule, Location: all[0].Place(), Cause: all[0].Cause}
	switch f.Rule {
	case rule.UncheckedChart:
		f.Message = fmt.Sprintf("this chart and %d more are not at hand, so their releases were not checked", len(all)-1)
		f.Hint = "--fetch-charts downloads them, and --verbose lists them"
	case rule.UncheckedSource:
		f.Message, f.Hint = fmt.Sprintf("%s; %d more sources were not checked either", all[0].Message, len(all)-1), "--verbose lists them"
	default:
		var kinds []string
		for _, each := range all[:mostUnfolded] {
			kinds = append(kinds, each.Resource.Kind)
		}
		f.Message = fmt.Sprintf("%s and %d more kinds were not checked: there is no CRD or schema for them", strings.Join(kinds, ", "), len(all)-mostUnfolded)
		f.Hint = "--crds or --schema-location supplies them, and --verbose lists them"
	}
	return f
}
