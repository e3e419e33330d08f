// Package pitfall warns of values that install, and do not have the effect that was meant.
//
// Each check first looks for suspects in the values and in the text of the templates, which
// costs a clean chart next to nothing. A suspect is then put to a trial: the release is
// rendered again with that one value changed, or with probes in its templates.
package pitfall

import (
	"sync"

	"helm-validate/internal/base/inspect"
	"helm-validate/internal/base/probe"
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
