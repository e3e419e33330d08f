// Package pitfall warns about values that install without an error but do not have the intended effect.
//
// Each check first picks suspects, which are possible mistakes, from the values, the output and the templates' parse
// trees. It then confirms a suspect with a trial render: the release is rendered again with that one value changed, or
// with probes that record the arguments of template functions.
package pitfall

import (
	"slices"
	"strings"
	"sync"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/template/probe"
	"helm-validate/internal/chartindex"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/meaning"
	"helm-validate/internal/engine/valueuse"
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

	// enabled holds the charts that are enabled, and templates their templates, with each distinct text only once.
	enabled   []*chart
	templates []*gotemplate.Template

	// These functions compute their result on first use.
	names       func() map[*chart]nameIndex
	helperFiles func() map[string]*gotemplate.Template
	unread      func() []valueuse.Unread
	usesNow     func() bool
	output      func() []printed
	control     func() *control

	// The next fields are searches for suspects, and searches lists them all. They need only the templates and the
	// values, so they start before the render.
	searches          []func()
	zeros, falseTexts func() []path
	falseHelper       func() bool
	extraDocuments    func() bool
	missingFiles      func() bool
	unknownFields     func() []warning
	nearMisses        func() map[*chart]bool

	meaning *meaning.Checker
	probes  probe.Set
	// budget is how many more bytes of templates and output the trial renders may process.
	budget int
	// switchTrials counts the calls of staysIneffective.
	switchTrials int

	// unused holds the keys that trial renders have shown to be unused, in addition to those that unread returns.
	unused []valueuse.Unread

	warnings []finding.Finding
	notes    []finding.Note
}

// A Review adds this package's warnings to the findings of a release. A warning replaces a finding that it
// explains better. The notes say what could not be checked.
type Review func(judge.Result, []finding.Finding) ([]finding.Finding, []finding.Note)

// Begin starts the search for suspects in the background, while the caller renders the release. It returns the
// function that finishes the checks.
func Begin(release *renderer.Release, background *parallel.Background) Review {
	r := newReview(release)
	background.Go(func() {
		for _, search := range r.searches {
			search()
		}
	})
	return r.finish
}

// inBackground registers a search for [Begin] to start in the background. It returns a function that waits for the
// search's result, and runs the search if it has not started.
func inBackground[Result any](r *review, search func() Result) func() Result {
	once := sync.OnceValue(search)
	r.searches = append(r.searches, func() { once() })
	return once
}

func newReview(release *renderer.Release) *review {
	r := &review{
		release: release, Charts: inspect.Charts(release),
		Layers: release.UserValues.Layers, Given: release.UserValues.Merged,
		values: release.Values(), budget: trialBudget,
	}
	r.enabled = slices.DeleteFunc(slices.Clone(r.Charts), func(c *chart) bool { return !c.Enabled })
	seen := map[string]bool{}
	for _, c := range r.enabled {
		for _, t := range c.Templates {
			if !seen[t.Text] {
				seen[t.Text] = true
				r.templates = append(r.templates, t)
			}
		}
	}
	r.names = sync.OnceValue(r.indexNames)
	r.helperFiles = sync.OnceValue(r.indexHelpers)
	r.unread = sync.OnceValue(func() []valueuse.Unread { return valueuse.Find(release, r.Given, false) })
	r.usesNow = sync.OnceValue(func() bool { return r.calls("now") })
	r.output = sync.OnceValue(r.gatherOutput)
	r.control = sync.OnceValue(r.renderControl)
	r.zeros = inBackground(r, r.suspectZeros)
	r.falseTexts = inBackground(r, r.suspectFalseTexts)
	r.falseHelper = inBackground(r, r.suspectsHelper)
	r.extraDocuments = inBackground(r, r.suspectsExtraDocuments)
	r.missingFiles = inBackground(r, r.suspectsMissingFiles)
	r.unknownFields = inBackground(r, r.findUnknownFields)
	r.nearMisses = inBackground(r, r.chartsWithNearMisses)
	return r
}

func (r *review) finish(result judge.Result, findings []finding.Finding) ([]finding.Finding, []finding.Note) {
	r.Result = result
	r.meaning = meaning.NewChecker(result)
	for _, check := range []func(){
		r.checkValuesFiles, r.checkLargeNumbers, r.checkPrintedCollections, r.checkLists, r.checkCalls,
		r.checkDroppedFields, r.checkSecrets, r.checkChecksums, r.checkOwnValues, r.checkConditions,
		r.checkListsForMaps, r.checkTruncation, r.checkUnrenderedTemplates, r.checkBuiltInFields, r.checkMissingFiles,
		func() { findings = r.withoutWrittenExponents(findings) },
	} {
		r.Checker.Panics.Run(check)
	}
	if r.budget < 0 {
		r.note("there are too many doubtful values to check them all; put numbers that are meant as text in quotes")
	}
	r.Checker.Panics.Run(r.checkEffects)
	findings = join(withoutUnusedInFailures(findings, result.Failures), r.warnings)
	r.Checker.Panics.Run(func() { r.offerRenames(findings) })
	return findings, r.notes
}

func (r *review) note(text string) { r.notes = append(r.notes, finding.Note{Text: text}) }

// keysWhere returns the sorted keys of the values that wanted accepts.
func keysWhere(values any, wanted func(key path, value any) bool) (keys []path) {
	fieldpath.Visit(values, func(key path, value any) {
		if wanted(key, value) {
			keys = append(keys, slices.Clone(key))
		}
	})
	slices.SortFunc(keys, fieldpath.Compare)
	return keys
}

// settings returns where the keys are set. It lists each place once, although a global has a key in every subchart.
func (r *review) settings(keys []path) (settings []renderer.Setting) {
	seen := map[string]bool{}
	for _, key := range keys {
		if s := r.Release.Setting(key); s.Setter != renderer.Nobody && !seen[s.Key.String()] {
			seen[s.Key.String()] = true
			settings = append(settings, s)
		}
	}
	return settings
}

// isGiven reports whether the user sets key.
func (r *review) isGiven(key path) bool {
	_, found := key.Get(r.Given)
	return found
}

func (r *review) value(key path) any { return key.At(r.values) }

// declared returns the default for key from the innermost chart that has one.
func (r *review) declared(key path) (value any, found bool) {
	for _, c := range slices.Backward(r.Charts) {
		if key.Within(c.Prefix) {
			if value, found = key[len(c.Prefix):].Get(c.Defaults); found {
				break
			}
		}
	}
	return value, found
}

// mentionsOf returns the templates' references that can match key. For a global, that includes subcharts.
func (r *review) mentionsOf(key path) []*flow.Key {
	mentions := r.release.Mentions().Matching(key)
	for _, c := range r.Charts[1:] {
		if len(key) > 0 && key[0].Key == "global" {
			mentions = append(mentions, r.release.Mentions().Matching(c.Prefix.Join(key))...)
		}
	}
	return mentions
}

func (r *review) hasRole(key path, role flow.Role) bool {
	return slices.ContainsFunc(r.mentionsOf(key), func(k *flow.Key) bool { return k.Has(role) })
}

// isZero reports whether value is false or 0, which users set on purpose but templates treat as not set.
func isZero(value any) bool { return value == false || value == 0.0 || value == int64(0) || value == 0 }

func zeroName(value any) string {
	if value == false {
		return "false"
	}
	return "zero"
}

func isFalseText(value any) bool {
	return strings.EqualFold(strings.TrimSpace(fieldpath.As[string](value)), "false")
}
