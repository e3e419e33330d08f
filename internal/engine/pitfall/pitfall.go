// Package pitfall warns of values that install, and do not have the effect that was meant.
//
// Each check first looks for suspects in the values and in the text of the templates, which
// costs a clean chart next to nothing. A suspect is then put to a trial: the release is
// rendered again with that one value changed, or with probes in its templates.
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

// A review is the state of the checks on one release.
type review struct {
	judge.Result
	// release is set from the start, and Result only once the render is done.
	release *renderer.Release
	Charts  []*chart
	// Layers are the values files and flags of the user, and Given is all of them merged.
	Layers []chartindex.Layer
	Given  map[string]any
	// values are those in force.
	values map[string]any

	actions  func() []action
	output   func() []printed
	control  func() *control
	meaning  *meaning.Checker
	probes   probe.Set
	suspects suspects
	// budget is what is left for trials, in bytes of templates and output that are rendered.
	budget int

	warnings []finding.Finding
}

// suspects are those that the templates and the values show, with no output.
type suspects struct {
	zeros, falseTexts func() []path
	falseHelper       func() bool
	nearMisses        func() map[*chart]bool
}

// A Review adds the warnings to the findings of a release. Where one explains a finding that
// only saw the output, it takes its place. It also reports whether every suspect had its trial.
type Review func(judge.Result, []finding.Finding) (_ []finding.Finding, complete bool)

// Begin looks for suspects in the background, since a render leaves the other cores idle.
func Begin(release *renderer.Release, background *parallel.Background) Review {
	r := &review{
		release: release, Charts: inspect.Charts(release),
		Layers: release.UserValues.Layers, Given: release.UserValues.Merged,
		values: release.Values(), budget: trialBudget,
	}
	r.actions, r.output, r.control = sync.OnceValue(r.scanActions), sync.OnceValue(r.gatherOutput), sync.OnceValue(r.renderControl)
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
		r.checkValuesFiles, r.checkLargeNumbers, r.checkPrintedCollections, r.checkLists, r.checkCalls, r.checkDroppedFields,
		r.checkSecrets, r.checkChecksums, r.checkOwnValues, r.checkConditions,
		func() { r.offerRenames(findings) },
		func() { findings = r.withoutWrittenExponents(findings) },
	} {
		r.Checker.Panics.Run(check)
	}
	return join(findings, r.warnings), r.budget >= 0
}
