package pitfall

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/spelling"
)

// chartsWithNearMisses returns the charts whose values.yaml has a near miss: a key that looks misnamed or misplaced in
// a quick scan. Only the values of those charts get the slower analysis in checkOwnValues and checkEffects.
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
		owner := r.owningChart(key)
		if !owner.Enabled {
			continue
		}
		isDoubtful := len(key) > len(owner.Prefix) &&
			(r.isMisnamed(c, key, fields) || owner != c && r.isSwitchedOff(owner, key, fields))
		if isDoubtful || r.hasNearMiss(c, key, fieldpath.As[map[string]any](value)) {
			return true
		}
	}
	return false
}

// isSwitchedOff reports whether a parent chart changes a key of the subchart sub, in a map that has enabled: false and
// in which the parent does not set enabled. siblings is the map in which the parent sets the key.
func (r *review) isSwitchedOff(sub *chart, key path, siblings map[string]any) bool {
	_, isChosen := siblings["enabled"]
	value := siblings[key.Field()]
	return !isChosen && r.value(key.Parent().Child("enabled")) == false && hasTrueScalar(value) &&
		!reflect.DeepEqual(value, key[len(sub.Prefix):].At(sub.Defaults))
}

// isMisnamed reports whether a key of chart c seems to be misnamed. That is so if no template names the key, and one of
// these holds: the key is meant for a subchart that does not declare it, it resembles a subchart's name or belongs
// under that name, or it resembles a name that a template reads and that is not among siblings.
func (r *review) isMisnamed(c *chart, key path, siblings map[string]any) bool {
	owner, name := r.owningChart(key), key.Field()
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
	areTwoWords := near != "" && (strings.HasPrefix(name, near) || strings.HasPrefix(near, name)) && r.mayName(key)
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
		(spelling.IsSimilar(name, "global") || slices.ContainsFunc(r.Charts, resemblesSubchart) ||
			r.belongsToSubchart(c, key))
}

// hasKey reports whether values have a key with the name, at any depth.
func hasKey(values map[string]any, name string) bool {
	return len(keysWhere(values, func(key path, _ any) bool { return key.Field() == name })) > 0
}
