package validate

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"helm-validate/internal/base/fieldpath"
)

// mostTrials bounds the updates that are tried in search of the cause of one error.
const mostTrials = 64

// culprits returns the changed fields of the merged object that each bring about an error
// alone. The server often blames a whole spec, or a field that did not change. All within
// the blamed field count, or else the one nearest to it.
func (sim *simulation) culprits(err *field.Error, blamed Path) (found []Path) {
	changed := changedPaths(sim.live, sim.merged)
	changed = slices.DeleteFunc(changed, func(path Path) bool { return path.Within(managedFieldsPath) })
	slices.SortStableFunc(changed, func(a, b Path) int { return sharedSteps(b, blamed) - sharedSteps(a, blamed) })
	slices.SortStableFunc(changed, func(a, b Path) int { return trueFirst(a.Overlaps(blamed), b.Overlaps(blamed)) })
	same := func(alone *field.Error) bool { return alone.Field == err.Field && alone.Type == err.Type }
	for _, path := range changed[:min(len(changed), mostTrials)] {
		if len(found) > 0 && !path.Overlaps(blamed) {
			break
		}
		if slices.ContainsFunc(sim.errorsOf(takeOver(sim.live, sim.merged, path)), same) {
			found = append(found, path)
		}
	}
	// A default that follows from a written field is not a mistake of its own.
	if written := slices.DeleteFunc(slices.Clone(found), sim.isImplied); len(written) > 0 {
		return written
	}
	return found
}

// isImplied reports whether neither manifest has a field of the merged object.
func (sim *simulation) isImplied(path Path) bool {
	_, isWritten := sim.counterpart(sim.merged, path).Get(sim.object)
	_, wasWritten := path.Get(sim.request.Installed)
	return !isWritten && !wasWritten
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func sharedSteps(a, b Path) (count int) {
	for count < min(len(a), len(b)) && a[count] == b[count] {
		count++
	}
	return count
}

// changedPaths returns the fields in which two objects differ. A list whose length has changed counts as one
// field, because its items cannot be paired by index.
func changedPaths(before, after map[string]any) (paths []Path) {
	resized := func(a, b any) bool { return len(fieldpath.As[[]any](a)) != len(fieldpath.As[[]any](b)) }
	for _, change := range fieldpath.Diff(after, before, resized) { // in this order, removed fields come last
		paths = append(paths, change.Path)
	}
	return paths
}

func takeOver(object, from map[string]any, path Path) map[string]any {
	if value, present := path.Get(from); present {
		return path.With(object, value).(map[string]any)
	}
	return path.Without(object).(map[string]any)
}
