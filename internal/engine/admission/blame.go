package admission

import (
	"slices"

	"helm-validate/internal/base/fieldpath"
)

// A denial is the failure of one validation, which can be tried again on a changed object.
type denial struct {
	object map[string]any
	reads  []read
	// persists reports whether the validation fails in the same way for another object.
	persists func(object map[string]any) bool
}

// mostTries bounds the items of one list that are tried alone.
const mostTries = 50

// field returns the field at fault, which may be absent, or nil if no single one is.
func (d denial) field() fieldpath.Path {
	var paths []fieldpath.Path
	chosen := map[string]fieldpath.Step{}
	for _, r := range d.reads {
		if len(r) > 1 && r[0].Key == "object" && r[1].Key != "kind" && r[1].Key != "apiVersion" {
			paths = append(paths, d.resolve(fieldpath.Path(r[1:]), chosen))
		}
	}
	// A path on the way to another is only tested, so that the other can be read.
	all := slices.Clone(paths)
	paths = slices.DeleteFunc(paths, func(path fieldpath.Path) bool {
		return slices.ContainsFunc(all, func(other fieldpath.Path) bool { return len(other) > len(path) && other.Within(path) })
	})
	slices.SortFunc(paths, fieldpath.Compare)
	paths = slices.CompactFunc(paths, slices.Equal)
	// Those without which it fails differently are what it has judged. If there are none, it misses something.
	judged := slices.DeleteFunc(slices.Clone(paths), func(path fieldpath.Path) bool {
		return d.depth(path) < len(path) || d.persists(path.Without(d.object).(map[string]any))
	})
	if len(judged) == 0 {
		judged = slices.DeleteFunc(slices.Clone(paths), func(path fieldpath.Path) bool { return d.depth(path) == len(path) })
	}
	if len(judged) == 0 {
		judged = paths
	}
	return commonPart(d.deepest(judged))
}

// resolve puts into a path the item of each list that fails by itself. It ends at a list of
// which no item is to blame.
func (d denial) resolve(pattern fieldpath.Path, chosen map[string]fieldpath.Step) (path fieldpath.Path) {
	for _, step := range pattern {
		value, _ := path.Get(d.object)
		if _, isList := value.([]any); isList && !step.InList {
			return path // as in 'ALL' in drop
		} else if step == anyItem {
			if _, known := chosen[path.String()]; !known {
				chosen[path.String()] = d.culprit(path, value)
			}
			if step = chosen[path.String()]; step == anyItem {
				return path
			}
		}
		path = path.Join(fieldpath.Path{step})
	}
	return path
}

// culprit returns the first item of a list or a map that fails alone, or else anyItem.
func (d denial) culprit(path fieldpath.Path, items any) fieldpath.Step {
	empty, tries := emptied(items), 0
	if empty == nil || d.persists(path.With(d.object, empty).(map[string]any)) {
		return anyItem
	}
	for step, item := range fieldpath.Children(items) {
		alone := fieldpath.Path{{Key: step.Key, InList: step.InList}}.With(empty, item)
		if tries++; tries > mostTries {
			break
		} else if d.persists(path.With(d.object, alone).(map[string]any)) {
			return step
		}
	}
	return anyItem
}

// depth counts the steps of a path that the object has.
func (d denial) depth(path fieldpath.Path) int {
	for len(path) > 0 {
		if _, present := path.Get(d.object); present {
			break
		}
		path = path.Parent()
	}
	return len(path)
}

// deepest keeps the paths that go furthest into the object. The others are for other kinds,
// or only say whether the rule applies.
func (d denial) deepest(paths []fieldpath.Path) []fieldpath.Path {
	most := 0
	for _, path := range paths {
		most = max(most, d.depth(path))
	}
	return slices.DeleteFunc(paths, func(path fieldpath.Path) bool { return d.depth(path) < most })
}

func commonPart(paths []fieldpath.Path) (common fieldpath.Path) {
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
