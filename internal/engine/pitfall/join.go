package pitfall

import (
	"slices"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/finding"
)

// join combines the other findings with this package's warnings, and keeps one for each mistake. An error wins
// over our warning, and our warning wins over a warning that only saw the output.
func join(findings, warnings []finding.Finding) []finding.Finding {
	if len(warnings) == 0 {
		return findings
	}
	explainByLists(findings, warnings)
	return append(withoutExplained(findings, warnings), withoutRepeats(warnings, findings)...)
}

// explainByLists points an error about a field that a replaced list has lost at the value that replaced the list.
func explainByLists(findings, warnings []finding.Finding) {
	replaced := map[string]finding.Finding{}
	for _, w := range warnings {
		if w.Rule == rule.ReplacedList {
			replaced[w.Value.Key] = w
		}
	}
	for i, f := range findings {
		w, inList := replaced[f.Value.OuterKey]
		isGiven := f.Value.Flag == w.Value.Flag && f.Value.File == w.Value.File
		if inList && !isGiven && f.Severity == finding.Error {
			findings[i].Value, findings[i].Hint = w.Value, w.Message+": "+w.Hint
		}
	}
}

// withoutExplained drops the findings whose cause one of the warnings explains better.
func withoutExplained(findings, warnings []finding.Finding) []finding.Finding {
	respelt, explained := map[finding.Value]bool{}, map[reportedField]bool{}
	for _, w := range warnings {
		respelt[w.Value] = respelt[w.Value] || w.Rule == rule.ChangedSpelling
		if w.Path != "" && rule.Has(w.Rule, rule.AboutNotation) {
			explained[reportedField{w.Resource, w.Path}] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool {
		return f.Rule == rule.UnusedValue && respelt[f.Value] ||
			rule.Has(f.Rule, rule.AboutNotation) && explained[reportedField{f.Resource, f.Path}]
	})
}

// A reportedField identifies the field that a finding is about.
type reportedField struct {
	resource finding.Resource
	path     string
}

// withoutRepeats drops the warnings about a key or a line that already has an error.
func withoutRepeats(warnings, findings []finding.Finding) []finding.Finding {
	lineOf := func(f finding.Finding) finding.Location {
		return finding.Location{File: f.Location.File, Line: f.Location.Line}
	}
	keys, lines, unused := map[string]bool{}, map[finding.Location]bool{}, map[string]bool{}
	for _, f := range findings {
		if f.Severity == finding.Error {
			keys[f.Value.Key], keys[f.Value.OuterKey] = f.Value.Key != "", f.Value.Key != ""
			lines[lineOf(f)] = f.Location.File != ""
		} else if f.Rule == rule.UnusedValue {
			unused[f.Value.Key] = true
		}
	}
	return slices.DeleteFunc(warnings, func(w finding.Finding) bool {
		// If the user sets the mismatched key too, the unused-value warning points at their own file, so keep that.
		return keys[w.Value.Key] || lines[lineOf(w)] || w.Rule == rule.MismatchedValue && unused[w.Value.Key]
	})
}
