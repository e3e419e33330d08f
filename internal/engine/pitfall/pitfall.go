// Package pitfall warns of values that install, and do not have the effect that was meant.
//
// Each check first looks for suspects in the values and in the text of the templates, which
// costs a clean chart next to nothing. A suspect is then put to a trial: the release is
// rendered again with that one value changed, or with probes in its templates.
package pitfall

import (
	"slices"
	"sync"

	"helm-validate/internal/base/inspect"
	"helm-validate/internal/base/probe"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine/finding"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
)

type (
	path  = renderer.Path
	chart = inspect.Chart[renderer.File]
)

// A review is the state of the checks on one release.
type review struct {
	judge.Result
	inspect.Inputs[renderer.File]
	// values are those in force.
	values map[string]any

	actions func() []action
	output  func() []printed
	control func() *control
	probes  probe.Set
	// budget is what is left for trials, in bytes of templates and output that are rendered.
	budget int

	warnings []finding.Finding
}

// Review adds the warnings to the findings of a release. Where one explains a finding that
// only saw the output, it takes its place. It also reports whether every suspect had its trial.
func Review(result judge.Result, findings []finding.Finding) (_ []finding.Finding, complete bool) {
	r := &review{Result: result, Inputs: result.Release.Inspect(), values: result.Release.Values(), budget: trialBudget}
	r.actions, r.output, r.control = sync.OnceValue(r.scanActions), sync.OnceValue(r.gatherOutput), sync.OnceValue(r.renderControl)
	for _, check := range []func(){
		r.checkValuesFiles, r.checkLargeNumbers, r.checkPrintedCollections, r.checkLists, r.checkCalls, r.checkDroppedFields,
		r.checkSecrets, r.checkChecksums, r.checkOwnValues, r.checkConditions,
		func() { r.offerRenames(findings) },
		func() { findings = r.withoutWrittenExponents(findings) },
	} {
		r.Checker.Panics.Survive(check)
	}
	return join(findings, r.warnings), r.budget >= 0
}

// join leaves one finding for each mistake. An error comes before a warning of ours, and that
// before a warning which knows less.
func join(findings, warnings []finding.Finding) []finding.Finding {
	if len(warnings) == 0 {
		return findings
	}
	type field struct {
		resource finding.Resource
		path     string
	}
	faultyKeys, faultyLines := map[string]bool{}, map[finding.Location]bool{}
	lineOf := func(f finding.Finding) finding.Location {
		return finding.Location{File: f.Location.File, Line: f.Location.Line}
	}
	for _, f := range findings {
		if f.Severity == finding.Error {
			faultyKeys[f.Value.Key], faultyLines[lineOf(f)] = f.Value.Key != "", f.Location.File != ""
			for i, letter := range f.Value.Key {
				if letter == '[' {
					faultyKeys[f.Value.Key[:i]] = true // the list that holds it
				}
			}
		}
	}
	unused, respelt, explained := map[string]bool{}, map[finding.Value]bool{}, map[field]bool{}
	for _, w := range warnings {
		respelt[w.Value] = respelt[w.Value] || w.Rule == rule.ChangedSpelling
		if w.Path != "" && isAboutNotation(w) {
			explained[field{w.Resource, w.Path}] = true
		}
	}
	findings = slices.DeleteFunc(findings, func(f finding.Finding) bool {
		if f.Rule == rule.UnusedValue {
			unused[f.Value.Key] = true
			return respelt[f.Value]
		}
		return isAboutNotation(f) && explained[field{f.Resource, f.Path}]
	})
	return append(findings, slices.DeleteFunc(warnings, func(w finding.Finding) bool {
		// A user who sets the key has a line of their own to edit.
		return faultyKeys[w.Value.Key] || faultyLines[lineOf(w)] || w.Rule == rule.MismatchedValue && unused[w.Value.Key]
	})...)
}

func isAboutNotation(f finding.Finding) bool {
	return f.Rule == rule.ChangedSpelling || f.Rule == rule.FloatNotation || f.Rule == rule.GoSyntax
}
