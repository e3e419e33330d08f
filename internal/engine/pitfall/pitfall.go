// Package pitfall warns about values that install without an error but do not have the intended effect.
//
// Each check first searches the values and the text of the templates for suspects, which is cheap. It then
// confirms a suspect with a trial render: the release is rendered again with that one value changed, or with
// probes that record the arguments of template functions.
package pitfall

import (
	"sync"

	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/template/probe"
	"helm-validate/internal/chartindex"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/meaning"
	"helm-validate/internal/finding"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
)

type (
	path  = renderer.Path
	chart = inspect.Chart
)

// A review holds the state of the checks on one release.
type review struct {
	judge.Result
	// release is available from the start, whereas Result is set only when the render is done.
	release *renderer.Release
	Charts  []*chart
	// Layers holds the user's values files and flags, and Given the result of merging them.
	Layers []chartindex.Layer
	Given  map[string]any
	// values holds the merged values of the release.
	values map[string]any

	// These three are computed on first use.
	actions func() []action
	output  func() []printed
	control func() *control

	meaning  *meaning.Checker
	probes   probe.Set
	suspects suspects
	// budget is the work that is left for trial renders, in bytes of templates and output.
	budget int

	warnings []finding.Finding
}

// suspects holds the searches that need only the templates and the values, so they can start before the render.
type suspects struct {
	zeros, falseTexts func() []path
	falseHelper       func() bool
	nearMisses        func() map[*chart]bool
}

// A Review adds this package's warnings to the findings of a release. A warning replaces a finding that it
// explains better. complete is false if the budget ran out before every suspect was tried.
type Review func(judge.Result, []finding.Finding) (_ []finding.Finding, complete bool)

// Begin starts the search for suspects in the background, while the caller renders the release. It returns the
// function that finishes the checks.
func Begin(release *renderer.Release, background *parallel.Background) Review {
	r := &review{
		release: release, Charts: inspect.Charts(release),
		Layers: release.UserValues.Layers, Given: release.UserValues.Merged,
		values: release.Values(), budget: trialBudget,
	}
	r.actions = sync.OnceValue(r.scanActions)
	r.output = sync.OnceValue(r.gatherOutput)
	r.control = sync.OnceValue(r.renderControl)
	r.suspects = suspects{
		zeros: sync.OnceValue(r.suspectZeros), falseTexts: sync.OnceValue(r.suspectFalseTexts),
		falseHelper: sync.OnceValue(r.suspectsHelper), nearMisses: sync.OnceValue(r.chartsWithNearMisses),
	}
	background.Go(func() {
		r.suspects.zeros()
		r.suspects.falseTexts()
		r.suspects.falseHelper()
		r.suspects.nearMisses()
	})
	return r.finish
}

func (r *review) finish(result judge.Result, findings []finding.Finding) ([]finding.Finding, bool) {
	r.Result = result
	r.meaning = meaning.NewChecker(result)
	for _, check := range []func(){
		r.checkValuesFiles, r.checkLargeNumbers, r.checkPrintedCollections, r.checkLists, r.checkCalls,
		r.checkDroppedFields, r.checkSecrets, r.checkChecksums, r.checkOwnValues, r.checkConditions,
		func() { r.offerRenames(findings) },
		func() { findings = r.withoutWrittenExponents(findings) },
	} {
		r.Checker.Panics.Run(check)
	}
	return join(findings, r.warnings), r.budget >= 0
}
