package validate

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"helm-validate/internal/base/fieldpath"
)

// maxChangesTried limits how many updates are simulated to find the cause of one error.
const maxChangesTried = 64

// culprits finds the changed fields that cause an update error, by simulating each change on its own. That is needed
// because the server often blames a whole spec, or a field that did not change. It returns every change that causes
// the error and overlaps the blamed field. If there is none, it returns one other change that causes the error: the
// one nearest to the blamed field.
func (sim *simulation) culprits(err *field.Error, blamed Path) (found []Path) {
	changed := changedPaths(sim.live, sim.merged)
	changed = slices.DeleteFunc(changed, func(path Path) bool { return path.Within(managedFieldsPath) })
	slices.SortStableFunc(changed, func(a, b Path) int { return closeness(b, blamed) - closeness(a, blamed) })
	same := func(alone *field.Error) bool { return alone.Field == err.Field && alone.Type == err.Type }
	for _, path := range changed[:min(len(changed), maxChangesTried)] {
		if len(found) > 0 && !path.Overlaps(blamed) {
			break
		}
		if slices.ContainsFunc(sim.errorsOf(copyField(sim.live, sim.merged, path)), same) {
			found = append(found, path)
		}
	}
	// If a changed field of the manifest also changes a default, do not report the default as a separate mistake.
	if written := slices.DeleteFunc(slices.Clone(found), sim.isImplied); len(written) > 0 {
		return written
	}
	return found
}

// isImplied reports whether a field of the merged object is in neither the new nor the installed manifest, as with a
// default.
func (sim *simulation) isImplied(path Path) bool {
	_, wasWritten := path.Get(sim.request.Installed)
	return !sim.has(sim.counterpart(sim.merged, path)) && !wasWritten
}

// closeness returns how many leading steps two paths share, plus a bonus that puts overlapping paths first.
func closeness(path, blamed Path) (steps int) {
	for steps < min(len(path), len(blamed)) && path[steps] == blamed[steps] {
		steps++
	}
	if path.Overlaps(blamed) {
		return steps + len(blamed)
	}
	return steps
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

// copyField returns a copy of object in which one field is as in from.
func copyField(object, from map[string]any, path Path) map[string]any {
	if value, present := path.Get(from); present {
		return path.With(object, value).(map[string]any)
	}
	return path.Without(object).(map[string]any)
}

// counterpart converts a path in another version of the object, such as the live one, to a path in the manifest. List
// items are matched by key, since their order may differ. If the manifest lacks the item, the result ends at its list.
func (sim *simulation) counterpart(other map[string]any, path Path) Path {
	if len(path) == 2 && path[0].Key == "data" && sim.inStringData(path.Field()) {
		return fieldpath.New("stringData", path.Field())
	}
	var written Path
	for depth, step := range path {
		if step.InList {
			item, list := path[:depth+1].At(other), sim.get(written)
			keys := []string{"name"}
			if here := sim.schema.At(written); here != nil {
				keys = here.ListKeys
			}
			if step.Index = findItem(fieldpath.As[[]any](list), item, keys, step.Index); step.Index < 0 {
				return written
			}
		}
		written = written.Join(Path{step})
	}
	return written
}

// findItem returns the index of the item that has the same keys as other, or -1. It tries the given index first. An
// absent key matches anything, because it may have a default.
func findItem(items []any, other any, keys []string, index int) int {
	matches := func(item any) bool {
		return !slices.ContainsFunc(keys, func(key string) bool {
			value := fieldpath.As[any](item, key)
			return value != nil && !reflect.DeepEqual(value, fieldpath.As[any](other, key))
		})
	}
	if index < len(items) && matches(items[index]) {
		return index
	}
	return slices.IndexFunc(items, matches)
}

// explainChange explains an error that is caused by changing an object, and not by its new content.
func (sim *simulation) explainChange(err *field.Error) (problems []Problem) {
	blamed := newManifest(sim.merged).resolve(sim.rename(err.Field), sim.schema)
	paths := sim.culprits(err, blamed)
	if len(paths) == 0 {
		paths = []Path{blamed}
	}
	for _, path := range paths {
		written := sim.counterpart(sim.merged, path)
		now := sim.valueText(written)
		if !sim.has(written) {
			now = newManifest(sim.merged).valueText(path)
		}
		if sim.pinsAllocation(written) {
			reason := "the cluster assigned the current value, so the upgrade fails unless that value is " + now
			p := sim.cannotChange(ImmutableField, written, reason)
			problems = append(problems, p.asWarning().withHint(sim.remedy(written)))
			continue
		}
		was := newManifest(sim.live).valueText(path)
		if sim.isAllocated(written) {
			was = "chosen by the cluster"
		}
		problems = append(problems, sim.immutable(written, was, now, err))
	}
	return problems
}

// isAllocated reports whether the cluster chose the live value of a Service's field. Without the live object, the
// simulation has only a placeholder for that value.
func (sim *simulation) isAllocated(path Path) bool {
	allocated := []string{"clusterIP", "clusterIPs", "healthCheckNodePort", "ipFamilies"}
	if sim.request.Live != nil || !sim.is("", "Service") || !slices.Contains(allocated, path.Field()) {
		return false
	}
	was := fieldpath.As[any](sim.request.Installed, "spec", path.Field())
	return was == nil || was == "" || was == int64(0)
}

// pinsAllocation reports whether the manifest now sets a Service's field whose live value the cluster chose. The two
// values may be equal.
func (sim *simulation) pinsAllocation(path Path) bool {
	return sim.isAllocated(path) && sim.get(path) != "None"
}

// valueText describes a field's value for a message.
func (m manifest) valueText(path Path) string {
	if !m.has(path) {
		return "unset"
	}
	return cmp.Or(m.show(path), m.describe(path))
}

func (m manifest) immutable(path Path, was, now string, err *field.Error) Problem {
	reason := fmt.Sprintf("it was %s and is now %s", was, now)
	if was == now {
		reason = "it differs from the installed one"
	}
	if detail := plainReason(err); detail != "" && len(detail) <= 2*maxShownLength {
		reason += "; " + detail
	}
	return m.cannotChange(ImmutableField, path, reason).
		withEvidence(was, now).withHint("keep the installed value, or " + m.remedy(path))
}
