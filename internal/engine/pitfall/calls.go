package pitfall

import (
	"slices"
	texttemplate "text/template"

	"helm-validate/internal/base/template/probe"
	"helm-validate/internal/rerender"
	"helm-validate/renderer"
)

// A loss is a call in which a value came to nothing, or to the opposite.
type loss struct {
	at   *probe.Point
	kind lossKind
	// detail is the key within a merged map, or in a text that fromYaml reads.
	detail string
}

type lossKind int

const (
	replacedZero lossKind = iota
	falseText
	unreadableYAML
	surplusDocument
	changedKey
)

// An observation is what the probes saw in one render.
type observation struct {
	losses []loss // each once, in order
	counts map[loss]int
	calls  map[*probe.Point]int
}

// checkCalls finds what is lost inside the templates, and leaves no trace in their output.
func (r *review) checkCalls() {
	zeros, texts := r.settings(r.suspects.zeros()), r.settings(r.suspects.falseTexts())
	if len(zeros)+len(texts) == 0 && !r.suspects.falseHelper() && !r.suspectsFromYAML() {
		return
	}
	seen := r.observe(r.Release)
	r.reportZeros(seen, zeros)
	r.reportFalseTexts(seen, texts)
	r.reportFromYAML(seen)
}

// observe returns nothing of a release that does not render.
func (r *review) observe(release *renderer.Release) observation {
	o := observation{counts: map[loss]int{}, calls: map[*probe.Point]int{}}
	if !r.spend() {
		return o
	}
	if _, err := rerender.Probe(release, &r.probes, func(at *probe.Point, arguments []any) any {
		o.calls[at]++
		for _, l := range slices.Concat(replacedZeros(at, arguments), falseTexts(at, arguments), lostInYAML(at, arguments)) {
			if o.counts[l]++; o.counts[l] == 1 {
				o.losses = append(o.losses, l)
			}
		}
		return arguments[len(arguments)-1]
	}); err != nil {
		return observation{}
	}
	return o
}

// lossesOf returns those of a kind that a key is behind: with another value, the same call
// is still made, and loses less.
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

// isSet is the truth of a value in a template.
func isSet(value any) bool {
	truth, _ := texttemplate.IsTrue(value)
	return truth
}
