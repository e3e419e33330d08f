package pitfall

import (
	"slices"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/finding"
)

// join leaves one finding for each mistake. An error comes before a warning of ours, and that
// before a warning which knows less.
func join(findings, warnings []finding.Finding) []finding.Finding {
	if len(warnings) == 0 {
		return findings
	}
	explainByLists(findings, warnings)
	return append(withoutExplained(findings, warnings), withoutRepeats(warnings, findings)...)
}

// explainByLists tells the errors about what a replaced list no longer has why that is gone.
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

// withoutExplained drops the findings that only saw the outcome of a changed value.
func withoutExplained(findings, warnings []finding.Finding) []finding.Finding {
	type field struct {
		resource finding.Resource
		path     string
	}
	respelt, explained := map[finding.Value]bool{}, map[field]bool{}
	for _, w := range warnings {
		respelt[w.Value] = respelt[w.Value] || w.Rule == rule.ChangedSpelling
		if w.Path != "" && rule.Has(w.Rule, rule.AboutNotation) {
			explained[field{w.Resource, w.Path}] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool {
		return f.Rule == rule.UnusedValue && respelt[f.Value] || rule.Has(f.Rule, rule.AboutNotation) && explained[field{f.Resource, f.Path}]
	})
}

// withoutRepeats drops the warnings about a key or a line that has an error.
func withoutRepeats(warnings, findings []finding.Finding) []finding.Finding {
	lineOf := func(f finding.Finding) finding.Location {
		return finding.Location{File: f.Location.File, Line: f.Location.Line}
	}
	keys, lines, unused := map[string]bool{}, map[finding.Location]bool{}, map[string]bool{}
	for _, f := range findings {
		if f.Severity == finding.Error {
			keys[f.Value.Key], keys[f.Value.OuterKey], lines[lineOf(f)] = f.Value.Key != "", f.Value.Key != "", f.Location.File != ""
		} else if f.Rule == rule.UnusedValue {
			unused[f.Value.Key] = true
		}
	}
	return slices.DeleteFunc(warnings, func(w finding.Finding) bool {
		// A user who sets a key that the template spells otherwise has a line of their own to edit.
		return keys[w.Value.Key] || lines[lineOf(w)] || w.Rule == rule.MismatchedValue && unused[w.Value.Key]
	})
}
