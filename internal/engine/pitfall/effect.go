package pitfall

import (
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/engine/meaning"
	"helm-validate/internal/engine/valueuse"
	"helm-validate/internal/rerender"
	"helm-validate/renderer"
)

// A value has an effect if changing it changes the output. Package valueuse picks the values that may have none. The
// code in this file changes those values, many at a time, and renders again. For each value whose change makes no
// difference, it then finds the reason.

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
	if len(suspects) == 0 || r.control() == nil {
		return
	}
	idle := r.withoutEffect(suspects)
	isMeant := r.meantKeys(idle)
	var unexplained []suspect
	for _, group := range groupBy(idle, func(s suspect) string { return fmt.Sprint(s.Switches) }) {
		if !r.explainBySwitches(group, isMeant) {
			unexplained = append(unexplained, group...)
		}
	}
	reported := map[string]bool{}
	for _, s := range unexplained {
		switch {
		case s.TypeTested != nil && (reported[s.TypeTested.String()] || r.explainByType(s)):
			reported[s.TypeTested.String()] = true
		case s.Merged && r.explainByMerge(s):
		case s.Unknown != nil && !reported[s.Unknown.Key.String()]:
			reported[s.Unknown.Key.String()] = true
			r.explainAsUnknown(*s.Unknown, values, own)
		}
	}
}

// groupBy groups the items that have the same id, in the order of each group's first item.
func groupBy[T any](items []T, idOf func(T) string) (groups [][]T) {
	positions := map[string]int{}
	for _, item := range items {
		id := idOf(item)
		if _, seen := positions[id]; !seen {
			positions[id], groups = len(groups), append(groups, nil)
		}
		groups[positions[id]] = append(groups[positions[id]], item)
	}
	return groups
}

// withoutEffect returns the suspects that can be changed, and emptied, with no change to the output. It changes all of
// them in one render. If the output changes, it tries each half separately.
func (r *review) withoutEffect(suspects []suspect) []suspect {
	isNotBoolean := func(s suspect) bool { return gotemplate.KindOf(s.Value) != gotemplate.Boolean }
	if !r.changesOutput(changed(suspects, another)...) &&
		(!slices.ContainsFunc(suspects, isNotBoolean) || !r.changesOutput(changed(suspects, emptied)...)) {
		return suspects
	} else if len(suspects) == 1 || r.budget < 0 {
		return nil
	}
	half := len(suspects) / 2
	return slices.Concat(r.withoutEffect(suspects[:half]), r.withoutEffect(suspects[half:]))
}

func changed(suspects []suspect, change func(any) any) (assignments []rerender.Assignment) {
	for _, s := range suspects {
		assignments = append(assignments, rerender.Assignment{Key: s.Key, Value: change(s.Value)})
	}
	return assignments
}

// another returns a different scalar of the same type.
func another(value any) any {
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

// meantKeys returns the keys that the user has tried to set, under a wrong name or in a wrong place.
func (r *review) meantKeys(idle []suspect) map[string]bool {
	meant := map[string]bool{}
	for _, unread := range r.unread() {
		meant[unread.Meant.String()] = true
	}
	for _, s := range idle {
		if s.Unknown != nil {
			meant[s.Unknown.Meant.String()] = true
		}
	}
	return meant
}

// explainBySwitches reports whether a group of values has an effect once their common switches, such as
// ingress.enabled, are turned on. If so, it gives one warning for the group. It returns false if the user has misspelt
// a switch, because the typo gets its own warning.
func (r *review) explainBySwitches(group []suspect, isMeant map[string]bool) bool {
	// Report the value that is nearest to a switch, since that is where the user has to add the switch.
	isBesideSwitch := func(s suspect) bool {
		return slices.ContainsFunc(s.Switches, func(on valueuse.Switch) bool { return s.Key.Within(on.Key.Parent()) })
	}
	first := group[max(slices.IndexFunc(group, isBesideSwitch), 0)]
	var on []rerender.Assignment
	var reasons, settings []string
	w := warning{rule: rule.IneffectiveValue, setting: r.Release.Setting(first.Key)}
	for _, s := range first.Switches {
		if isMeant[s.Key.String()] {
			return false
		}
		value, reason, setting := s.Value, fmt.Sprintf("is not %q", s.Value), fmt.Sprintf(" to %v", s.Value)
		if wanted, isBoolean := s.Value.(bool); isBoolean {
			reason = fmt.Sprintf("is %t", !wanted)
		} else if s.Value == nil {
			value, reason, setting = marker, "is not set", ""
		}
		if s.Undeclared != nil {
			w.origin = r.originOf(s.Undeclared.MentionedAt())
			reason += " (the template tests it, and values.yaml does not have it)"
		}
		on = append(on, rerender.Assignment{Key: s.Key, Value: value})
		reasons, settings = append(reasons, s.Key.String()+" "+reason), append(settings, s.Key.String()+setting)
	}
	if on == nil {
		return false
	}
	// If the render fails, the feature needs further values too. The switches are then still taken to be the reason.
	if before, ok := r.renderWith(on, first.APIs); ok {
		after, ok := r.renderWith(append(on, changed(group, another)...), first.APIs)
		if ok && len(meaning.Compare(before, after)) == 0 {
			return false
		}
	}
	subject, pronoun := first.Key.String()+" has", "it"
	if len(group) > 1 {
		subject, pronoun = fmt.Sprintf("%s and %d more have", first.Key, len(group)-1), "them"
	}
	w.message = subject + " no effect, because " + strings.Join(reasons, " and ")
	w.hint = "set " + strings.Join(settings, " and ") + ", or remove " + pronoun
	r.warn(w)
	return true
}

// explainByType warns if the value would have an effect with another type. It reports whether it gave a warning.
func (r *review) explainByType(s suspect) bool {
	given := gotemplate.KindOf(r.value(s.TypeTested))
	for _, sample := range []any{marker, map[string]any{marker: marker}, []any{marker}} {
		if gotemplate.KindOf(sample) == given {
			continue
		}
		documents, ok := r.renderWith([]rerender.Assignment{{Key: s.TypeTested, Value: sample}}, nil)
		if ok && len(r.changesIn(documents)) > 0 {
			r.warn(warning{
				rule: rule.IneffectiveValue, setting: r.Release.Setting(s.TypeTested),
				message: fmt.Sprintf("%s has no effect, because the template tests its type and ignores %s",
					s.TypeTested, given),
				hint: fmt.Sprintf("give it as %s", gotemplate.KindOf(sample)),
			})
			return true
		}
	}
	return false
}

// explainByMerge warns about a value that a template overwrites in a merge. The evidence is that the value would have
// an effect under another key. explainByMerge reports whether it found that evidence.
func (r *review) explainByMerge(s suspect) bool {
	renamed := rerender.Assignment{Key: s.Key.Parent().Child(marker), Value: s.Value}
	if s.Key[len(s.Key)-1].InList || !r.outputHas(s.Key.Field()) || !r.changesOutput(renamed) || r.budget < 0 {
		return false
	}
	// It is deliberate to override a general setting with a specific one.
	if len(keysWhere(r.Given, func(key path, _ any) bool { return key.Field() == s.Key.Field() })) == 1 {
		r.warn(warning{
			rule: rule.IneffectiveValue, setting: r.Release.Setting(s.Key),
			message: fmt.Sprintf("%s has no effect, because the template merges another value over it", s.Key),
			hint:    "look for the chart's own setting for " + s.Key.Field(),
		})
	}
	return true
}

// explainAsUnknown warns about a key that the chart does not know, unless the key holds a map or a list that
// has an effect as a whole.
func (r *review) explainAsUnknown(unread valueuse.Unread, values map[string]any, own bool) {
	isWhole := fieldpath.IsScalar(unread.Key.At(values))
	if !isWhole && r.changesOutput(rerender.Assignment{Key: unread.Key, Value: marker}) {
		return
	}
	w := warning{rule: rule.UnusedValue, setting: r.Release.Setting(unread.Key), hint: unread.Hint}
	if own {
		w.rule = rule.MismatchedValue
	}
	w.message = fmt.Sprintf("no template uses the value %s", unread.Key)
	r.warn(w)
}
