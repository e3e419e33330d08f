package plan

import (
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine/valueuse"
	"helm-validate/internal/rerender"
	"helm-validate/renderer"
)

// mostPlaces limits the trial renders that look for the new places of keys.
const mostPlaces = 8

// ExplainUnusedValues gives a better hint to each warning about an unused value that the earlier chart did read.
func ExplainUnusedValues(failures []*renderer.Failure, earlier, now Revision) {
	isUnused := func(f *renderer.Failure) bool { return f.Rule == rule.UnusedValue }
	if !slices.ContainsFunc(failures, isUnused) || earlier.Release.Mentions() == nil {
		return
	}
	wasUnused, trials := valueuse.Check(earlier.Release), 0
	for _, f := range failures {
		covers := func(old *renderer.Failure) bool { return old.Key.Overlaps(f.Key) }
		wasSet := f.Key.At(earlier.Release.UserValues.Merged) != nil
		if !isUnused(f) || !wasSet || slices.ContainsFunc(wasUnused, covers) {
			continue
		}
		candidates := newKeysLike(f.Key, earlier.Release, now.Release)
		if trials += len(candidates); trials > mostPlaces {
			candidates = nil
		}
		candidates = slices.DeleteFunc(candidates, func(key fieldpath.Path) bool {
			return !restores(key, f.Key.At(now.Release.UserValues.Merged), earlier, now)
		})
		if len(candidates) == 1 {
			f.Hint = "the installed chart read it; move it to " + candidates[0].String()
		} else if f.Hint == "" {
			f.Hint = "the installed chart read it, so see the chart's notes on upgrading"
		}
	}
}

// newKeysLike returns the keys that only the new release has, and that end as the given key does.
func newKeysLike(key fieldpath.Path, earlier, now *renderer.Release) (keys []fieldpath.Path) {
	for other := range fieldpath.Walk(now.Values()) {
		_, isOld := other.Get(earlier.Values())
		if !isOld && other.Field() == key.Field() && !other[len(other)-1].InList {
			keys = append(keys, other)
		}
	}
	return keys
}

// restores reports whether setting a key brings the new objects closer to the installed ones.
func restores(key fieldpath.Path, value any, earlier, now Revision) bool {
	moved, err := rerender.With(now.Release, key, value)
	if err != nil {
		return false
	}
	with, without, gain := undo(moved), index(now.Documents), 0
	for head, installed := range index(earlier.Documents) {
		if with[head] != nil && without[head] != nil && with[head].Text != without[head].Text {
			gain += len(compare(installed.Object(), without[head].Object()))
			gain -= len(compare(installed.Object(), with[head].Object()))
		}
	}
	return gain > 0
}
