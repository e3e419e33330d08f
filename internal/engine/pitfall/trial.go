package pitfall

import (
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/probe"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/meaning"
	"helm-validate/internal/rerender"
	"helm-validate/renderer"
)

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

// A control is a render of the unchanged release, which trial renders are compared with. The checked documents cannot
// serve as the control, because in a post-renderer they come from Helm's render and not from ours.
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

// A change is a field that differs from the control, with a Secret's data decoded. An added or removed object has
// no path, and an added one has no document either.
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

// isNoWorse reports whether a trial renders and has no more errors than the control, as a fix must.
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

// A loss is a template call or condition that dropped a value, or read it as its opposite.
type loss struct {
	at   *probe.Point
	kind lossKind
	// detail is the affected key, within a merged map or within the text that fromYaml reads.
	detail string
}

type lossKind int

const (
	replacedZero lossKind = iota
	falseText
	unreadableYAML
	extraDocument
	changedKey
)

// An observation is what the probes in the templates recorded during one render.
type observation struct {
	losses []loss // without duplicates, in the order in which they happened
	counts map[loss]int
	calls  map[*probe.Point]int
}

// checkCalls finds values that are lost inside the templates, which the output alone cannot show.
func (r *review) checkCalls() {
	zeros, texts := r.settings(r.zeros()), r.settings(r.falseTexts())
	if len(zeros)+len(texts) == 0 && !r.falseHelper() && !r.suspectsFromYAML() {
		return
	}
	seen := r.observe(r.Release)
	r.reportZeros(seen, zeros)
	r.reportFalseTexts(seen, texts)
	r.reportFromYAML(seen)
}

// observe renders a release with probes. The observation is empty if the render fails.
func (r *review) observe(release *renderer.Release) observation {
	o := observation{counts: map[loss]int{}, calls: map[*probe.Point]int{}}
	if !r.spend() {
		return o
	}
	_, err := rerender.Probe(release, &r.probes, func(at *probe.Point, arguments []any) any {
		o.calls[at]++
		losses := slices.Concat(replacedZeros(at, arguments), falseTexts(at, arguments), lostInYAML(at, arguments))
		for _, l := range losses {
			if o.counts[l] == 0 {
				o.losses = append(o.losses, l)
			}
			o.counts[l]++
		}
		return arguments[len(arguments)-1]
	})
	if err != nil {
		return observation{}
	}
	return o
}

// lossesOf returns the losses of one kind that key causes. It renders again with key set to the value other. A loss is
// caused by key if its call still happens in that render, but loses a value less often.
func (r *review) lossesOf(seen observation, kind lossKind, key path, other any) []loss {
	if r.budget < 0 {
		return nil
	}
	losses := slices.DeleteFunc(slices.Clone(seen.losses), func(l loss) bool { return l.kind != kind })
	if len(losses) == 0 {
		return nil
	}
	release, err := rerender.With(r.Release, key, other)
	if err != nil {
		return nil
	}
	then := r.observe(release)
	return slices.DeleteFunc(losses, func(l loss) bool {
		return then.calls[l.at] == 0 || seen.counts[l]-then.counts[l] <= max(seen.calls[l.at]-then.calls[l.at], 0)
	})
}
