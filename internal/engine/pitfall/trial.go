package pitfall

import (
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/meaning"
	"helm-validate/internal/rerender"
	"helm-validate/renderer"
)

const (
	// trialBudget allows some hundred trials of a small chart, and some twenty of a large one.
	trialBudget = 24 << 20
	// trialOverhead stands for merging the values.
	trialOverhead = 32 << 10
	// searchesInRender is how much cheaper it is to search a text than to render it, and
	// searchesInWalk than to visit the values that it holds.
	searchesInRender = 128
	searchesInWalk   = 16
)

// spend takes one render from the budget, and reports whether there was enough left.
func (r *review) spend() bool {
	r.budget -= trialOverhead
	for _, c := range r.Charts {
		for _, t := range c.Templates {
			if c.Enabled {
				r.budget -= len(t.Text)
			}
		}
	}
	for _, p := range r.output() {
		r.budget -= len(p.Text)
	}
	return r.budget >= 0
}

// spendOnSearch is spend for a search through so many bytes.
func (r *review) spendOnSearch(bytes int) bool {
	r.budget -= bytes / searchesInRender
	return r.budget >= 0
}

// A control is the release rendered as it is, for trials to be compared with. The documents
// of the verdict will not do, since Helm may have made those.
type control struct {
	documents []*renderer.Document
	// random holds the fields that differ from one render to the next.
	random map[fieldID]bool
}

type fieldID struct {
	document *renderer.Document
	path     string
}

// renderControl returns nil if the release does not render.
func (r *review) renderControl() *control {
	first := r.Release.Render()
	if refused(first) {
		return nil
	}
	c := &control{documents: first.Documents, random: map[fieldID]bool{}}
	c.learnRandom(r.Release)
	return c
}

func (c *control) learnRandom(release *renderer.Release) {
	for _, d := range c.compare(release.Render().Documents) {
		c.random[fieldID{d.document, d.path.String()}] = true
	}
}

// changesIn compares a later render with the control.
func (r *review) changesIn(documents []*renderer.Document) []change {
	if r.anyAction("now ") && r.spend() {
		r.control().learnRandom(r.Release) // a date may have stood still so far
	}
	return r.control().compare(documents)
}

func refused(output renderer.Output) bool {
	return slices.ContainsFunc(output.Failures, func(f *renderer.Failure) bool { return !f.Warning() && f.Rule != renderer.ValuesSchema })
}

// A trial is the outcome of a render with one value changed. It is empty if that fails.
type trial struct {
	renderer.Output
	changes []change
}

// A change is a field that differs from the control. The data of a Secret is decoded. An object
// that comes or goes is a change with no path, and one that comes has no document either.
type change struct {
	field
	before, after any
}

func (r *review) try(key path, value any) trial {
	if !r.spend() || r.control() == nil {
		return trial{}
	}
	release, err := rerender.With(r.Release, key, value)
	if err != nil {
		return trial{}
	}
	output := release.Render()
	if refused(output) {
		return trial{}
	}
	return trial{output, r.changesIn(output.Documents)}
}

// sound reports whether a trial installs no worse than the control, so that its change can be a fix.
func (r *review) sound(t trial) bool {
	errorsIn := func(documents []*renderer.Document) int {
		problems, _ := r.Checker.Each(documents) // a schema that cannot be had is missed on both sides
		return len(slices.DeleteFunc(problems, func(p judge.Problem) bool { return p.Warning }))
	}
	return t.Documents != nil && !slices.ContainsFunc(t.Failures, func(f *renderer.Failure) bool { return !f.Warning() }) &&
		errorsIn(t.Documents) <= errorsIn(r.control().documents)
}

// compare returns what differs from the control, and is not random.
func (c *control) compare(documents []*renderer.Document) (changes []change) {
	for _, d := range meaning.Compare(c.documents, documents) {
		if !c.random[fieldID{d.Old, d.Path.String()}] {
			changes = append(changes, change{field{d.Old, d.Path}, d.Before, d.After})
		}
	}
	return changes
}

// printed is a document that a template made, with the decoded data if it is a Secret.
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

// shows reports whether a text stands anywhere in the output. That only makes it a suspect.
func (r *review) shows(text string) bool {
	return slices.ContainsFunc(r.output(), func(p printed) bool { return r.spendOnSearch(len(p.Text)) && p.has(text) })
}

func (p printed) has(text string) bool {
	return strings.Contains(p.Text, text) || strings.Contains(p.decoded, text)
}

// showsIn is shows for the fields that take text, and of those the wanted ones.
func (r *review) showsIn(text string, wanted func(field path, value string) bool) bool {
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
