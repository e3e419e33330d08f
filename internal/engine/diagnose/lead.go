package diagnose

import (
	"fmt"
	"strconv"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine/admission"
	"helm-validate/internal/finding"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
)

// valueAtFault reports whether the value must be edited rather than the template.
func (e explanation) valueAtFault(lp *locatedProblem) bool {
	if len(e.from.sources) == 0 || rule.Has(lp.Rule, rule.BlamesTemplate) {
		return false
	}
	switch c := e.from.sources[0]; {
	case e.repair != nil:
		return e.repair.values != nil
	case e.fixedBy != nil:
		return e.fixedBy.ofValue
	case c.setting.Setter == renderer.Nobody, e.origin.Approximate:
		return false
	case lp.Stage != admission.None && e.from.decisive: // the chart is valid, but this cluster needs another value
		return true
	case c.setting.Setter == renderer.User:
		isWrongText := lp.Document.Broken() && c.fit == contained || lp.structural() && e.from.isUsersText()
		return e.from.decisive || c.fit >= identical || c.fit == unset || isWrongText
	}
	// The chart's author wrote both the value and the template, so the template may be the one that is wrong.
	return lp.Refused() &&
		(e.from.printedWhole() && !e.unsearched || e.from.decisive && lp.Rule == rule.InvalidValue)
}

// leadWithValue points a finding at the values file, and rewords its message to name the key there.
func leadWithValue(f *finding.Finding, lp *locatedProblem, from valueSources) {
	f.Lead = finding.ByValue
	c := from.sources[0]
	if from.byNeighbour {
		if len(from.sources) == 1 {
			return
		}
		c = from.sources[1]
	}
	key := c.setting.Key
	namesKey := lp.Subject == strconv.Quote(lp.Path.Field())
	rename := func(name string) {
		if lp.Subject != "" && f.Message == lp.Message { // unless the diagnosis has replaced the message
			f.Message = lp.Message[:lp.SubjectAt] + name + lp.Message[lp.SubjectAt+len(lp.Subject):]
		}
	}
	switch {
	case c.fit >= nested:
		key = key.Join(lp.Path[len(lp.entry.Path):]) // the field may be missing
	case c.fit != identical && c.fit != unset || c.isIndex || len(lp.entry.Path) < len(lp.Path):
		if !namesKey {
			rename(lp.Subject + " (from " + key.String() + ")")
		}
		return
	}
	sameName := key.Field() == lp.Path.Field()
	if namesKey && sameName && len(key) > 1 {
		rename(lp.Subject + " under " + key.Parent().String())
	} else if !namesKey && (sameName || !lp.AtKey) {
		rename(key.String())
	}
}

// ignoreByValue hides a finding if the line that sets its value has an ignore comment.
func ignoreByValue(f *finding.Finding, release *renderer.Release) {
	if release == nil || f.Value.File == "" {
		return
	}
	if file := inspect.ValuesFile(release, f.Value.File); file != nil {
		ignoreByComment(f, file.Line(f.Value.Line))
	}
}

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
		d.trials.budget -= memberCost
		for _, c := range lp.neighbour(path).bestSources() {
			if c.setting.Setter != renderer.User || c.fit < identical || tried[c.key.String()] || d.trials.exhausted() {
				continue
			}
			tried[c.key.String()] = true
			d.trials.charge(lp)
			o := d.trials.try(lp, renderer.Change{Values: reverted(release, c.key)})
			if o.shows(lp) {
				continue
			}
			// If the field disappears too, the user's value only switches on a mistake in the chart.
			if similar(lp.value(), lp.Path.At(o.document.Object())) && has(o.document, lp.Path.Parent()) {
				return valueSources{sources: append([]source{c}, own.sources...), decisive: true, byNeighbour: true}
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
	e.origin, e.from = lp.traced.Origin(limit.span), valueSources{sources: limit.bestSources(), decisive: true}
	e.from.sources = e.from.sources[:min(len(e.from.sources), 1)]
	e.message = fmt.Sprintf("the %s limit of %sm in %s is below the request, because m means thousandths of a byte",
		name, number, lp.Document)
	e.hint = "did you mean " + number + "Mi?"
	return true
}

// neighbour returns the problem as if it were about the value of another field of its document.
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
	if value, _ := inspect.Default(release, key); value != nil {
		return withValue(release.Values(), key, value)
	}
	return key.Without(release.Values()).(map[string]any)
}
