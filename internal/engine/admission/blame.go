package admission

import (
	"slices"

	"helm-validate/internal/base/fieldpath"
)

// A denial is one failed validation of a policy. The policy does not say which field is wrong, so [denial.field] finds
// out by evaluating the validation again on modified copies of the object.
type denial struct {
	object map[string]any
	reads  []read
	// persists reports whether the validation fails in the same way for a modified copy of the object.
	persists func(object map[string]any) bool
}

// maxItemsTried limits how many items of one list are evaluated on their own.
const maxItemsTried = 50

// field returns the path of the field that causes the denial. The field may be absent from the object.
// If several fields are involved, it returns their common parent, which is empty for the whole object.
func (d denial) field() fieldpath.Path {
	var paths []fieldpath.Path
	chosen := map[string]fieldpath.Step{}
	for _, r := range d.reads {
		if len(r) > 1 && r[0].Key == "object" && r[1].Key != "kind" && r[1].Key != "apiVersion" {
			paths = append(paths, d.resolve(fieldpath.Path(r[1:]), chosen))
		}
	}
	// Drop each path that is a prefix of another: the expression only tests it before reading the longer one.
	all := slices.Clone(paths)
	paths = slices.DeleteFunc(paths, func(path fieldpath.Path) bool {
		return slices.ContainsFunc(all, func(other fieldpath.Path) bool {
			return len(other) > len(path) && other.Within(path)
		})
	})
	slices.SortFunc(paths, fieldpath.Compare)
	paths = slices.CompactFunc(paths, slices.Equal)
	// Suspect the fields whose removal changes the result. If there are none, suspect the fields that are absent.
	suspects := slices.DeleteFunc(slices.Clone(paths), func(path fieldpath.Path) bool {
		return d.depth(path) < len(path) || d.persists(path.Without(d.object).(map[string]any))
	})
	if len(suspects) == 0 {
		suspects = slices.DeleteFunc(slices.Clone(paths), func(path fieldpath.Path) bool {
			return d.depth(path) == len(path)
		})
	}
	if len(suspects) == 0 {
		suspects = paths
	}
	return commonPrefix(d.deepest(suspects))
}

// resolve replaces each anyItem in a pattern with the item that fails on its own. If no single item of a list fails,
// the result ends at that list. chosen remembers which item was picked in each list.
func (d denial) resolve(pattern fieldpath.Path, chosen map[string]fieldpath.Step) (path fieldpath.Path) {
	for _, step := range pattern {
		value, _ := path.Get(d.object)
		if _, isList := value.([]any); isList && !step.InList {
			return path // the expression tests membership, as in 'ALL' in drop
		} else if step == anyItem {
			if _, known := chosen[path.String()]; !known {
				chosen[path.String()] = d.culprit(path, value)
			}
			step = chosen[path.String()]
			if step == anyItem {
				return path
			}
		}
		path = path.Join(fieldpath.Path{step})
	}
	return path
}

// culprit returns the first item of a list or map that fails the validation on its own, or anyItem if none does.
func (d denial) culprit(path fieldpath.Path, items any) fieldpath.Step {
	empty := emptied(items)
	if empty == nil || d.persists(path.With(d.object, empty).(map[string]any)) {
		return anyItem
	}
	tries := 0
	for step, item := range fieldpath.Children(items) {
		alone := fieldpath.Path{{Key: step.Key, InList: step.InList}}.With(empty, item)
		tries++
		if tries > maxItemsTried {
			break
		} else if d.persists(path.With(d.object, alone).(map[string]any)) {
			return step
		}
	}
	return anyItem
}

// depth returns the length of the longest prefix of path that exists in the object.
func (d denial) depth(path fieldpath.Path) int {
	if _, present := path.Get(d.object); present {
		return len(path)
	}
	return d.depth(path.Parent())
}

// deepest keeps the paths that reach furthest into the object. The others are usually meant for other
// kinds, or only decide whether the validation applies.
func (d denial) deepest(paths []fieldpath.Path) []fieldpath.Path {
	maxDepth := 0
	for _, path := range paths {
		maxDepth = max(maxDepth, d.depth(path))
	}
	return slices.DeleteFunc(paths, func(path fieldpath.Path) bool { return d.depth(path) < maxDepth })
}

func commonPrefix(paths []fieldpath.Path) (common fieldpath.Path) {
	for i, path := range paths {
		if i == 0 {
			common = path
		}
		for !path.Within(common) {
			common = common.Parent()
		}
	}
	return common
}
