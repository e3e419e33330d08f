package pitfall

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/engine/valueuse"
	"helm-validate/internal/rerender"
	"helm-validate/renderer"
)

// A value has an effect if changing it changes the output. Package valueuse picks the values that may have none. The
// code in this file changes those values, many at a time, and renders again. For each value whose change makes no
// difference, the code in reasons.go then finds the reason.

type suspect = valueuse.Suspect

// effectBudget is like trialBudget, but is a separate budget for checkEffects. It allows about ten
// renders of the largest charts.
const effectBudget = 64 << 20

// checkEffects warns about the values that have no effect: the user's, and those that the chart sets for subcharts.
func (r *review) checkEffects() {
	if failsToRender(r.Output) {
		return
	}
	r.budget = effectBudget
	if len(r.Given) > 0 {
		r.checkEffectsOf(r.Given, false)
	}
	if top := r.Charts[0]; r.nearMisses()[top] {
		forSubcharts := map[string]any{}
		for _, c := range r.Charts {
			if name := c.Prefix.Field(); c.Parent == top && c.Enabled && top.Defaults[name] != nil {
				forSubcharts[name] = top.Defaults[name]
			}
		}
		r.checkEffectsOf(forSubcharts, true)
	}
	if r.budget < 0 {
		r.note("some values may have no effect, but the chart is too large to try them all")
	}
}

// checkEffectsOf checks one set of values. values and own are as for [valueuse.Find].
func (r *review) checkEffectsOf(values map[string]any, own bool) {
	if r.release.Mentions() == nil {
		if !own {
			r.note("unused values were not looked for, because the templates are too complex to follow")
		}
		return
	}
	var output strings.Builder
	for _, p := range r.output() {
		output.WriteString(p.Text)
		output.WriteString(p.decoded)
	}
	suspects := valueuse.Suspects(r.release, values, own, output.String())
	if len(suspects) > 0 && r.control() != nil {
		r.explain(r.ineffectiveAmong(suspects), values)
	}
}

// ineffectiveAmong returns the suspects that have no effect. A chart may hash a whole map, so a misspelt key counts as
// having no effect even if it changes a checksum.
func (r *review) ineffectiveAmong(suspects []suspect) []suspect {
	var typos, others []suspect
	for _, s := range suspects {
		if s.Unknown != nil && s.Unknown.Meant != nil {
			typos = append(typos, s)
		} else {
			others = append(others, s)
		}
	}
	return slices.Concat(r.withoutEffect(typos, r.changesMoreThanDigests), r.withoutEffect(others, r.changesOutput))
}

// withoutEffect returns the suspects for which neither a different value nor an empty one changes the output. It
// changes all of them in one render. If the output changes, it tries each half separately.
func (r *review) withoutEffect(suspects []suspect, matters func(...rerender.Assignment) bool) []suspect {
	canBeEmptied := func(s suspect) bool { return s.Value != true && gotemplate.IsTrue(s.Value) }
	if len(suspects) == 0 || !matters(changed(suspects, differentValue)...) &&
		(!slices.ContainsFunc(suspects, canBeEmptied) || !matters(changed(suspects, emptied)...)) {
		return suspects
	} else if len(suspects) == 1 || r.budget < 0 {
		return nil
	}
	half := len(suspects) / 2
	return slices.Concat(r.withoutEffect(suspects[:half], matters), r.withoutEffect(suspects[half:], matters))
}

func changed(suspects []suspect, change func(any) any) (assignments []rerender.Assignment) {
	for _, s := range suspects {
		assignments = append(assignments, rerender.Assignment{Key: s.Key, Value: change(s.Value)})
	}
	return assignments
}

// differentValue returns a different boolean for a boolean, a different number for a number, and otherwise the marker.
func differentValue(value any) any {
	switch value := value.(type) {
	case bool:
		return !value
	case float64:
		return value + 1
	case int64:
		return value + 1
	}
	return marker
}

// emptied returns the value of the same type that a condition treats as false.
func emptied(value any) any {
	switch value.(type) {
	case bool:
		return false
	case float64, int64:
		return int64(0)
	}
	return ""
}

// changesOutput reports whether some assignments change the output. It also returns true if they make the render fail,
// or if the budget does not allow another render.
func (r *review) changesOutput(assignments ...rerender.Assignment) bool {
	documents, ok := r.renderWith(assignments, nil)
	return !ok || len(r.changesIn(documents)) > 0
}

var digest = regexp.MustCompile(`[0-9a-f]{40,}`)

// changesMoreThanDigests is like changesOutput, but ignores changes to checksums.
func (r *review) changesMoreThanDigests(assignments ...rerender.Assignment) bool {
	documents, ok := r.renderWith(assignments, nil)
	withoutDigests := func(value any) string { return digest.ReplaceAllString(fmt.Sprintf("%#v", value), "") }
	return !ok || slices.ContainsFunc(r.changesIn(documents), func(c change) bool {
		return withoutDigests(c.before) != withoutDigests(c.after)
	})
}

// renderWith renders the release with some assignments, for a cluster that also serves apis.
func (r *review) renderWith(assignments []rerender.Assignment, apis []string) (_ []*renderer.Document, ok bool) {
	if !r.spend() {
		return nil, false
	}
	release, err := rerender.WithAll(r.Release, assignments, apis)
	if err != nil {
		return nil, false
	}
	output := release.Render()
	return output.Documents, !failsToRender(output)
}
