package pitfall

import (
	"slices"

	"helm-validate/internal/base/template/probe"
	"helm-validate/internal/rerender"
	"helm-validate/renderer"
)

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

// lossesOf returns the losses of one kind that key causes. To find them, it renders again with key set to other. key
// causes a loss if the call still runs in that render, but loses a value less often.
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
