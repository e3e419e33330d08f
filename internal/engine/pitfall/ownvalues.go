package pitfall

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/engine/valueuse"
	"helm-validate/renderer"
)

// checkOwnValues compares each chart's values.yaml with what its templates read. Unread keys and undeclared keys
// are both common, so it warns only if an unread key is a likely typo of one that is read, or is for a subchart.
func (r *review) checkOwnValues() {
	suspects := r.nearMisses()
	for _, c := range r.Charts {
		if c.Files["values.yaml"] == nil || !suspects[c] {
			continue
		}
		tree, err := yamldoc.Parse(c.Files["values.yaml"].Text)
		if err != nil {
			continue
		}
		defaults := fieldpath.As[map[string]any](c.Prefix.With(nil, c.Defaults))
		for _, unread := range valueuse.Find(r.release, defaults, true) {
			if len(unread.Key) <= len(c.Prefix) {
				continue
			}
			file := valuesFile{c.Files["values.yaml"], tree, c.Prefix, setterOf(c)}
			key := unread.Key[len(c.Prefix):]
			w := warning{rule: rule.MismatchedValue, hint: unread.Hint}
			w.setting = file.setting(yamldoc.RawEntry{Path: key, Key: tree.Find(key).Key})
			w.message = fmt.Sprintf("no template reads the value %s", unread.Key)
			if r.isLostOnSubchart(c, unread.Key) {
				r.warn(w)
			} else if unread.Meant != nil && unread.Meant.Within(c.Prefix) {
				r.reportMismatch(c, w, unread)
			}
		}
	}
}

// isLostOnSubchart reports whether chart c sets a key for an enabled subchart that does not declare the key. A false or
// empty value does not count, because turning off a feature that the subchart lacks does no harm. The exception is
// enabled: false for a subchart with no condition, which Helm installs anyway.
func (r *review) isLostOnSubchart(c *chart, key path) bool {
	owner, value := r.chartUnder(key), key[len(c.Prefix):].At(c.Defaults)
	inner := key[len(owner.Prefix):]
	_, isDeclared := inner.Get(owner.Defaults)
	if isDeclared || owner == c || !owner.Enabled || inner[0].Key == "global" {
		return false
	} else if len(inner) == 1 && inner.Field() == "enabled" {
		return value == false && owner.Condition == ""
	}
	isRequest := func(_ path, leaf any) bool { return fieldpath.IsScalar(leaf) && gotemplate.IsTrue(leaf) }
	return len(keysWhere(value, isRequest)) > 0
}

// reportMismatch records the warning w about an unread key in chart c's values.yaml, unless the key may be deliberate.
func (r *review) reportMismatch(c *chart, w warning, unread valueuse.Unread) {
	value := unread.Key[len(c.Prefix):].At(c.Defaults)
	_, setsBoth := unread.Meant[len(c.Prefix):].Get(c.Defaults)
	_, meantIsDeclared := r.declared(unread.Meant)
	reader := r.chartUnder(unread.Meant)
	switch {
	case slices.Equal(reader.Prefix, unread.Meant) || unread.Meant.Field() == "global":
		if len(fieldpath.As[map[string]any](value)) == 0 {
			return
		}
	case setsBoth:
		return
	case r.chartUnder(unread.Key) != c, slices.Contains(unread.Key, fieldpath.Step{Key: "global"}) && meantIsDeclared:
		_, declaredBelow := unread.Key[len(reader.Prefix):].Get(reader.Defaults)
		if declaredBelow && reader != c || !meantIsDeclared {
			return
		}
	case unread.Mention == nil || meantIsDeclared || isCommentedOut(unread.Meant.Field(), w.setting.Name.File):
		return
	default:
		w.origin, w.templateAtFault = r.originOf(unread.Mention.MentionedAt()), true
		w.message = fmt.Sprintf("the template reads %s, which is declared nowhere, and nothing reads %s",
			unread.Meant, unread.Key)
		w.hint = "use the same spelling in both"
	}
	r.warn(w)
}

// chartUnder returns the innermost chart whose values contain key.
func (r *review) chartUnder(key path) *chart {
	for _, c := range slices.Backward(r.Charts) {
		if key.Within(c.Prefix) {
			return c
		}
	}
	return r.Charts[0]
}

// isCommentedOut reports whether a comment has the key, which is how charts document a key with no default.
func isCommentedOut(name string, file *renderer.File) bool {
	return regexp.MustCompile(`(?m)^[\s#]*#[\s-]*` + regexp.QuoteMeta(name) + `:`).MatchString(file.Text)
}

// chartsWithNearMisses returns the charts whose values.yaml may have a mistake that checkOwnValues reports.
func (r *review) chartsWithNearMisses() map[*chart]bool {
	suspects := map[*chart]bool{}
	for _, c := range r.enabled {
		suspects[c] = r.hasNearMiss(c, c.Prefix, c.Defaults)
	}
	return suspects
}

// hasNearMiss reports whether a map in chart c's values.yaml contains a key that seems to be misnamed. fields is
// the map, and at is its path.
func (r *review) hasNearMiss(c *chart, at path, fields map[string]any) bool {
	for name, value := range fields {
		key := at.Child(name)
		owner := r.chartUnder(key)
		if !owner.Enabled {
			continue
		}
		inner := fieldpath.As[map[string]any](value)
		if len(key) > len(owner.Prefix) && r.isMisnamed(c, key, fields) || r.hasNearMiss(c, key, inner) {
			return true
		}
	}
	return false
}

// isMisnamed reports whether a key of chart c seems to be misnamed. That is so if no template names the key, and one of
// these holds: the key is meant for a subchart that does not declare it, it resembles a subchart's name, or it
// resembles a name that a template reads and that is not among siblings.
func (r *review) isMisnamed(c *chart, key path, siblings map[string]any) bool {
	owner, name := r.chartUnder(key), key.Field()
	index, parent := r.names()[owner], parentName(owner, key)
	if index[parent][name] || parent == "Values" && name == "global" {
		return false
	}
	// missingFrom returns the one of names that resembles the key, unless it is among siblings.
	missingFrom := func(names map[string]bool) string {
		near := spelling.Nearest(name, maps.Keys(names))
		if _, found := siblings[near]; found {
			return ""
		}
		return near
	}
	// A name that a template reads without its full path, as in $item.name, may belong to any map. Such a name
	// does not count if the chart declares it somewhere, or if the templates read both a word and a longer form
	// of it, such as port and ports.
	near := missingFrom(index[""])
	readsName := func(sub *chart) bool { return sub.Prefix.Within(owner.Prefix) && r.names()[sub][""][name] }
	areTwoWords := (strings.HasPrefix(name, near) || strings.HasPrefix(near, name)) &&
		slices.ContainsFunc(r.enabled, readsName) // a library chart may do the reading
	isReadRelatively := near != "" && !areTwoWords && !hasKey(owner.Defaults, near)
	if isReadRelatively || missingFrom(index[parent]) != "" {
		return true
	}
	switch {
	case parent == "global":
		readsSimilar := func(sub *chart) bool { return missingFrom(r.names()[sub][parent]) != "" }
		return slices.ContainsFunc(r.enabled, readsSimilar)
	case owner != c:
		declared := fieldpath.As[map[string]any](key.Parent()[len(owner.Prefix):].At(owner.Defaults))
		// If the templates name none of the map's declared keys, they print it whole, with any key.
		hasFixedKeys := parent == "Values"
		for sibling := range declared {
			hasFixedKeys = hasFixedKeys || index[parent][sibling] || index[""][sibling]
		}
		isNamedByParent := r.names()[c][parentName(c, key)][name]
		return hasFixedKeys && !isNamedByParent && r.isLostOnSubchart(c, key)
	}
	resemblesSubchart := func(sub *chart) bool {
		isAlike := name == sub.Name || name == sub.Prefix.Field() || spelling.IsSimilar(name, sub.Prefix.Field())
		return isAlike && sub != c && sub.Prefix.Within(c.Prefix)
	}
	return parent == "Values" &&
		(spelling.IsSimilar(name, "global") || slices.ContainsFunc(r.Charts, resemblesSubchart))
}

// hasKey reports whether values have a key with the name, at any depth.
func hasKey(values map[string]any, name string) bool {
	return len(keysWhere(values, func(key path, _ any) bool { return key.Field() == name })) > 0
}
