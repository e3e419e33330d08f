package pitfall

import (
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/probe"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/meaning"
	"helm-validate/internal/engine/valueuse"
	"helm-validate/internal/rerender"
	"helm-validate/renderer"
)

// marker is a string that no chart contains. A trial render sets a value to it, to see where that value is printed.
const marker = valueuse.Marker

const (
	// trialBudget allows a few hundred trial renders of a small chart, and about twenty of a large one.
	trialBudget = 24 << 20
	// trialOverhead is the fixed cost of a trial render, which is mostly merging the values.
	trialOverhead = 32 << 10
	// searchesInRender is the cost of rendering a text, and searchesInWalk the cost of walking its parsed values. The
	// unit of both is one search through that text.
	searchesInRender = 128
	searchesInWalk   = 16
)

// spend subtracts the cost of one render from the budget, and reports whether the budget covered it.
func (r *review) spend() bool {
	r.budget -= trialOverhead
	for _, t := range r.templates {
		r.budget -= len(t.Text)
	}
	for _, p := range r.output() {
		r.budget -= len(p.Text)
	}
	return r.budget >= 0
}

// spendOnSearch is like spend, for a search through the given number of bytes.
func (r *review) spendOnSearch(bytes int) bool {
	r.budget -= bytes / searchesInRender
	return r.budget >= 0
}

// A control is a render of the unchanged release, which trial renders are compared with. The documents that were
// validated cannot serve as the control, because in a post-renderer they come from Helm's render and not from ours.
type control struct {
	documents []*renderer.Document
	random    meaning.RandomFields
}

// renderControl renders the unchanged release twice, to find its random fields. It returns nil if that fails.
func (r *review) renderControl() *control {
	first := r.Release.Render()
	if failsToRender(first) {
		return nil
	}
	c := &control{documents: first.Documents, random: meaning.RandomFields{}}
	c.random.Add(c.documents, r.Release.Render().Documents)
	return c
}

// changesIn returns the differences between the control and a later render, except in random fields.
func (r *review) changesIn(documents []*renderer.Document) (changes []change) {
	c := r.control()
	if r.usesNow() && r.spend() {
		c.random.Add(c.documents, r.Release.Render().Documents) // a printed time may have changed only now
	}
	for _, d := range meaning.Compare(c.documents, documents) {
		if !c.random.Has(d) {
			changes = append(changes, change{field{d.Old, d.Path}, d.Before, d.After})
		}
	}
	return changes
}

func failsToRender(output renderer.Output) bool {
	return slices.ContainsFunc(output.Failures, func(f *renderer.Failure) bool {
		return !f.Warning() && f.Rule != renderer.ValuesSchema
	})
}

// A trial is the result of a render with one value changed. It is empty if the render fails.
type trial struct {
	renderer.Output
	changes []change
}

// A change is a field that differs from the control, with a Secret's data decoded. If a whole object is added or
// removed, path is nil. If it is added, document is nil too.
type change struct {
	field
	before, after any
}

// try renders the release with key set to value.
func (r *review) try(key path, value any) trial {
	if !r.spend() || r.control() == nil {
		return trial{}
	}
	release, err := rerender.With(r.Release, key, value)
	if err != nil {
		return trial{}
	}
	output := release.Render()
	if failsToRender(output) {
		return trial{}
	}
	return trial{output, r.changesIn(output.Documents)}
}

// tryBlank renders the release, and replaces the last argument of call with "" whenever matches accepts the call's
// arguments. It returns the resulting changes in the output.
func (r *review) tryBlank(call *probe.Point, matches func(arguments []any) bool) []change {
	if !r.spend() || r.control() == nil {
		return nil
	}
	documents, err := rerender.Probe(r.Release, &r.probes, func(at *probe.Point, arguments []any) any {
		if at == call && matches(arguments) {
			return ""
		}
		return arguments[len(arguments)-1]
	})
	if err != nil {
		return nil
	}
	return r.changesIn(append(r.Release.CRDs(), documents...))
}

// isNoWorse reports whether a trial render succeeded, and has no more errors than the control. A fix is
// offered only then.
func (r *review) isNoWorse(t trial) bool {
	errorsIn := func(documents []*renderer.Document) int {
		problems, _ := r.Checker.Each(documents) // an unavailable schema affects both sides equally
		return len(slices.DeleteFunc(problems, func(p judge.Problem) bool { return p.Warning }))
	}
	fails := slices.ContainsFunc(t.Failures, func(f *renderer.Failure) bool { return !f.Warning() })
	return t.Documents != nil && !fails && errorsIn(t.Documents) <= errorsIn(r.control().documents)
}

// printed is a rendered document, with its decoded data if it is a Secret.
type printed struct {
	*renderer.Document
	decoded string
}

func (r *review) gatherOutput() (output []printed) {
	for _, d := range r.Documents {
		if !d.Rendered() || d.Broken() {
			continue
		}
		var decoded strings.Builder
		if d.Head().Kind == "Secret" {
			for _, value := range fieldpath.Children(meaning.Decoded(d)["data"]) {
				decoded.WriteString(fieldpath.As[string](value) + "\n")
			}
		}
		output = append(output, printed{d, decoded.String()})
	}
	return output
}

// outputHas reports whether text appears anywhere in the output. A match is enough to pick a suspect, but not to warn.
func (r *review) outputHas(text string) bool {
	return slices.ContainsFunc(r.output(), func(p printed) bool { return r.spendOnSearch(len(p.Text)) && p.has(text) })
}

func (p printed) has(text string) bool {
	return strings.Contains(p.Text, text) || strings.Contains(p.decoded, text)
}

// outputFieldHas reports whether text appears in a string field of the output that wanted accepts.
func (r *review) outputFieldHas(text string, wanted func(field path, value string) bool) bool {
	found := false
	for _, p := range r.output() {
		if !found && r.spendOnSearch(len(p.Text)) && p.has(text) && r.spendOnSearch(searchesInWalk*len(p.Text)) {
			fieldpath.Visit(meaning.Decoded(p.Document), func(at path, value any) {
				whole, isText := value.(string)
				found = found || isText && strings.Contains(whole, text) && wanted(at, whole)
			})
		}
	}
	return found
}
