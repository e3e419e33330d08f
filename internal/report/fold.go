package report

import (
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/finding"
)

// mostUnfolded is the largest number of "not checked" warnings of one rule that are shown separately.
const mostUnfolded = 3

// Fold replaces many warnings that a chart, a source or a schema is not available with one warning
// for each rule. The report must come from [finding.Combine].
func Fold(report finding.Report) finding.Report {
	for _, r := range rule.All() {
		if !rule.Has(r.ID, rule.NotChecked) {
			continue
		}
		isOne := func(f finding.Finding) bool { return f.Rule == r.ID && f.Severity == finding.Warning }
		all := slices.DeleteFunc(slices.Clone(report.Findings), func(f finding.Finding) bool { return !isOne(f) })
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
		f.Message = fmt.Sprintf("this chart and %d more are not downloaded, so their releases were not checked",
			len(all)-1)
		f.Hint = "--fetch-charts downloads them, and --verbose lists them"
	case rule.UncheckedSource:
		f.Message = fmt.Sprintf("%s; %d more sources were not checked either", all[0].Message, len(all)-1)
		f.Hint = "--verbose lists them"
	default:
		var kinds []string
		for _, each := range all[:mostUnfolded] {
			kinds = append(kinds, each.Resource.Kind)
		}
		f.Message = fmt.Sprintf("%s and %d more kinds were not checked: there is no CRD or schema for them",
			strings.Join(kinds, ", "), len(all)-mostUnfolded)
		f.Hint = "--crds or --schema-location supplies them, and --verbose lists them"
	}
	return f
}
