package diagnose

import (
	"fmt"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/renderer"
)

// This file blames a field other than the one that the problem names.

// maxNeighbours limits how many nearby fields blameNeighbour looks at.
const maxNeighbours = 40

// blameNeighbour handles a field that the chart sets and that is only wrong together with one that the user sets, such
// as a default request above the user's limit. It resets each of the user's nearby values to its default, and blames
// the first one that removes the problem. If none does, it returns own, the sources of the faulty field itself.
func (d *diagnosis) blameNeighbour(lp *locatedProblem, own valueSources) valueSources {
	release := lp.traced.Release()
	hasUserValues := release != nil && len(release.UserValues.Merged) > 0
	if !rule.Has(lp.Rule, rule.AboutConstraint) || !lp.Refused() || lp.Remote || !hasUserValues || own.setByUser() {
		return own
	}
	tried := map[string]bool{}
	for _, path := range neighbours(lp) {
		d.trials.spend(memberCost)
		for _, s := range lp.neighbour(path).bestSources() {
			if s.setting.Setter != renderer.User || s.fit < identical || tried[s.key.String()] || d.trials.exhausted() {
				continue
			}
			tried[s.key.String()] = true
			o := d.trials.try(lp, renderer.Change{Values: reverted(release, s.key)})
			if o.stillHas(lp) {
				continue
			}
			// If the faulty field disappears too, the user's value is not wrong: it only enables a faulty part of the
			// chart.
			if similar(lp.value(), lp.Path.At(o.document.Object())) && has(o.document, lp.Path.Parent()) {
				return valueSources{sources: append([]source{s}, own.sources...), isCause: true, byNeighbour: true}
			}
		}
	}
	return own
}

// blameMilliLimit handles a request that exceeds a limit such as 512m, where m means thousandths of a byte. It
// blames the limit, and reports whether it did.
func (d *diagnosis) blameMilliLimit(lp *locatedProblem, e *explanation) bool {
	requests, name := lp.Path.Parent(), lp.Path.Field()
	isInBytes := name == "memory" || name == "ephemeral-storage"
	if lp.Rule != rule.InvalidValue || requests.Field() != "requests" || !isInBytes {
		return false
	}
	path := requests.Parent().Child("limits", name)
	number, inMilli := strings.CutSuffix(fieldpath.As[string](path.At(lp.traced.Object())), "m")
	if !inMilli || strings.HasSuffix(fieldpath.As[string](lp.value()), "m") {
		return false
	}
	limit := lp.neighbour(path)
	e.origin = lp.traced.Origin(limit.span)
	e.from = valueSources{sources: firstN(limit.bestSources(), 1), isCause: true}
	e.message = fmt.Sprintf("the %s limit of %sm in %s is below the request, because m means thousandths of a byte",
		name, number, lp.Document)
	e.hint = "did you mean " + number + "Mi?"
	return true
}

// neighbour returns a copy of the problem that points at the value of another field of the same document.
func (lp *locatedProblem) neighbour(path renderer.Path) *locatedProblem {
	entry := lp.traced.Find(path)
	neighbour := &locatedProblem{Problem: lp.Problem, traced: lp.traced, entry: entry, span: entry.Value}
	neighbour.Path, neighbour.AtKey = path, false
	return neighbour
}

// neighbours returns the paths of the scalars near the faulty field: first those under its parent, then those
// under the next two ancestors.
func neighbours(lp *locatedProblem) (paths []renderer.Path) {
	const reach = 3
	for up := 1; up <= min(reach, len(lp.Path)); up++ {
		top, done := lp.Path[:len(lp.Path)-up], lp.Path[:len(lp.Path)-up+1]
		for inner, leaf := range fieldpath.Walk(top.At(lp.traced.Object())) {
			if len(paths) == maxNeighbours {
				return paths
			}
			if path := top.Join(inner); fieldpath.IsScalar(leaf) && len(inner) <= reach && !path.Within(done) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// reverted returns the values as they would be if the user had not set a key.
func reverted(release *renderer.Release, key renderer.Path) map[string]any {
	if value := defaultOf(release, key); value != nil {
		return withValue(release.Values(), key, value)
	}
	return withoutKey(release.Values(), key)
}
