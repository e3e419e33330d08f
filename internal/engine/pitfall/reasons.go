package pitfall

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/engine/meaning"
	"helm-validate/internal/engine/valueuse"
	"helm-validate/internal/rerender"
)

// explain looks for the reason why each of the given values has no effect, and gives a warning if it finds one.
func (r *review) explain(idle []suspect, values map[string]any) {
	isMeant := map[string]bool{} // the keys that the user has tried to set, under a wrong name or in a wrong place
	for _, unread := range r.unread() {
		isMeant[unread.Meant.String()] = true
	}
	for _, s := range idle {
		if s.Unknown != nil {
			isMeant[s.Unknown.Meant.String()] = true
		}
	}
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
		case (s.Merged || s.Filtered) && r.explainByMerge(s):
		case s.Unknown != nil && !reported[s.Unknown.Key.String()]:
			reported[s.Unknown.Key.String()] = true
			if r.isUnused(*s.Unknown, s.Unknown.Key.At(values)) {
				r.warnOfUnused(*s.Unknown)
			}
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

// explainBySwitches reports whether a group of values has an effect once their switches are turned on, and if so gives
// one warning for the group. A switch is a value, such as ingress.enabled, that the templates test before they use
// others. It returns false if the user has misspelt a switch, because the typo gets its own warning.
func (r *review) explainBySwitches(group []suspect, isMeant map[string]bool) bool {
	// Report the value that is nearest to a switch, since that is where the user has to add the switch.
	isBesideSwitch := func(s suspect) bool {
		return slices.ContainsFunc(s.Switches, func(on valueuse.Switch) bool { return s.Key.Within(on.Key.Parent()) })
	}
	first := group[max(slices.IndexFunc(group, isBesideSwitch), 0)]
	var on []rerender.Assignment
	var reasons, advice []string
	w := warning{rule: rule.IneffectiveValue, setting: r.Release.Setting(first.Key)}
	for _, s := range first.Switches {
		if !isMeant[s.Key.String()] && r.explainByLevel(s) {
			isMeant[s.Key.String()] = true
		}
		if isMeant[s.Key.String()] {
			return false
		} else if s.Undeclared != nil {
			w.origin = r.originOf(s.Undeclared.MentionedAt())
		}
		on = append(on, rerender.Assignment{Key: s.Key, Value: s.Value})
		reasons = append(reasons, s.Reason)
		advice = append(advice, s.Advice)
	}
	if on == nil || r.staysIneffective(group, on, first.APIs) {
		return false
	}
	subject, pronoun := first.Key.String()+" has", "it"
	if len(group) > 1 {
		subject, pronoun = fmt.Sprintf("%s and %d more have", first.Key, len(group)-1), "them"
	}
	w.message = subject + " no effect, because " + strings.Join(reasons, " and ")
	w.hint = strings.Join(advice, " and ") + ", or remove " + pronoun
	r.warn(w)
	return true
}

// maxSwitchTrials limits how many groups of values are rendered with their switches on. Further groups
// are still reported, because renders have shown that they have no effect, but their switches come from
// the static analysis and are not confirmed.
const maxSwitchTrials = 20

// staysIneffective reports whether trial renders show that a group of values has no effect even with its switches on. A
// render that fails shows nothing, because the feature may need further values.
func (r *review) staysIneffective(group []suspect, on []rerender.Assignment, apis []string) bool {
	if r.switchTrials++; r.switchTrials > maxSwitchTrials {
		return false
	}
	before, ok := r.renderWith(on, apis)
	if !ok {
		return false
	}
	after, ok := r.renderWith(slices.Concat(on, changed(group, differentValue)), apis)
	return ok && len(meaning.Compare(before, after)) == 0
}

// explainByLevel warns if the user has set a switch one level too high, where it has no effect. It reports whether it
// gave a warning.
func (r *review) explainByLevel(s valueuse.Switch) bool {
	stray := s.Key.Parent().Parent().Child(s.Key.Field())
	_, isDeclared := r.declared(stray)
	isUnread := slices.ContainsFunc(r.unread(), func(u valueuse.Unread) bool { return slices.Equal(u.Key, stray) })
	if s.Value != true || stray.At(r.Given) != true || isDeclared || isUnread ||
		r.changesMoreThanDigests(rerender.Assignment{Key: stray, Value: false}) {
		return false
	}
	r.warnOfUnused(valueuse.Misplaced(stray, s.Key))
	return true
}

// explainByType warns if the value would have an effect with another type. It reports whether it gave a warning.
func (r *review) explainByType(s suspect) bool {
	given := r.value(s.TypeTested)
	kinds := []gotemplate.Kind{gotemplate.Text, gotemplate.Map, gotemplate.List, gotemplate.Boolean, gotemplate.Number}
	for _, kind := range kinds {
		sample := valueuse.Sample(kind)
		if reflect.TypeOf(sample) == reflect.TypeOf(given) {
			continue
		}
		documents, ok := r.renderWith([]rerender.Assignment{{Key: s.TypeTested, Value: sample}}, nil)
		if !ok || len(r.changesIn(documents)) == 0 {
			continue
		}
		ignored, hint := gotemplate.KindOf(given), "give it as "+string(kind)
		if ignored == kind {
			ignored, hint = "a number from --set", "give it in a values file, or with --set-json"
		}
		r.warn(warning{
			rule: rule.IneffectiveValue, setting: r.Release.Setting(s.TypeTested), hint: hint,
			message: fmt.Sprintf("%s has no effect, because the template tests its type and ignores %s",
				s.TypeTested, ignored),
		})
		return true
	}
	return false
}

// explainByMerge warns about an entry of a map that a template overwrites or drops. The evidence is that the value
// would have an effect under another key. explainByMerge reports whether it found that evidence.
func (r *review) explainByMerge(s suspect) bool {
	name, reason := s.Key.Field(), "leaves it out"
	if s.Merged && r.outputHas(name) {
		reason = "merges another value over it"
	} else if !s.Filtered || len(r.mentionsOf(s.Key)) > 0 {
		return false
	}
	renamed := rerender.Assignment{Key: s.Key.Parent().Child(marker), Value: s.Value}
	if s.Key[len(s.Key)-1].InList || !r.changesMoreThanDigests(renamed) || r.budget < 0 {
		return false
	}
	// If the user also sets this name elsewhere, they probably mean to override a general setting with a specific one.
	if len(keysWhere(r.Given, func(key path, _ any) bool { return key.Field() == name })) == 1 {
		r.warn(warning{
			rule: rule.IneffectiveValue, setting: r.Release.Setting(s.Key),
			message: fmt.Sprintf("%s has no effect, because the template %s", s.Key, reason),
			hint:    "look for the chart's own setting for " + name,
		})
	}
	return true
}

// isUnused confirms that a key is unused, given that the scalars in its value have no effect. A map or a list may
// still have an effect as a whole. A key that the chart declares may be read in a way that the analysis cannot follow.
func (r *review) isUnused(unread valueuse.Unread, value any) bool {
	if unread.IsDeclared && r.mayName(unread.Key) {
		return false
	}
	return fieldpath.IsScalar(value) || !r.changesMoreThanDigests(rerender.Assignment{Key: unread.Key, Value: marker})
}

// warnOfUnused warns about a key that trial renders have shown to be unused.
func (r *review) warnOfUnused(unread valueuse.Unread) {
	isSameKey := func(other valueuse.Unread) bool { return slices.Equal(other.Key, unread.Key) }
	if slices.ContainsFunc(r.unused, isSameKey) {
		return
	}
	r.unused = append(r.unused, unread)
	w := warning{rule: rule.UnusedValue, setting: r.Release.Setting(unread.Key), hint: unread.Hint}
	if !r.isGiven(unread.Key) {
		w.rule = rule.MismatchedValue
	}
	w.message = fmt.Sprintf("no template uses the value %s", unread.Key)
	r.warn(w)
}
