package explore

import (
	"reflect"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/engine/judge"
)

// A batch is a group of goals that are tried in one render.
type batch []goal

// plan merges the plans of all the goals.
func (b batch) plan() (all plan) {
	for _, g := range b {
		for _, a := range g.assignments {
			if !slices.ContainsFunc(all.assignments, a.equals) {
				all.assignments = append(all.assignments, a)
			}
		}
		for _, api := range g.apis {
			if !slices.Contains(all.apis, api) {
				all.apis = append(all.apis, api)
			}
		}
	}
	return all
}

// accepts reports whether a goal is independent of all those in the batch.
func (b batch) accepts(g goal) bool {
	return !slices.ContainsFunc(b, func(other goal) bool { return g.conflictsWith(other) || other.conflictsWith(g) })
}

// conflictsWith reports whether g changes a key that other relies on or sets to a different value.
func (g goal) conflictsWith(other goal) bool {
	return slices.ContainsFunc(g.assignments, func(a assignment) bool {
		return !slices.ContainsFunc(other.assignments, a.equals) &&
			(other.changes(a.key) || slices.ContainsFunc(other.reliesOn, a.key.Overlaps))
	})
}

func (p plan) changes(key fieldpath.Path) bool {
	return slices.ContainsFunc(p.assignments, func(a assignment) bool { return a.key.Overlaps(key) })
}

func (a assignment) equals(other assignment) bool {
	return slices.Equal(a.key, other.key) && reflect.DeepEqual(a.value, other.value)
}

// halves splits the batch in two, alternating so that neighbours are separated.
func (b batch) halves() []batch {
	halves := make([]batch, min(len(b), 2))
	for i, g := range b {
		halves[i%2] = append(halves[i%2], g)
	}
	return halves
}

// among returns the goals that are in a set, which is keyed by their flags.
func (b batch) among(flags map[string]bool) batch {
	return slices.DeleteFunc(slices.Clone(b), func(g goal) bool { return !flags[g.flags] })
}

// changing returns the goals that change any of the keys.
func (b batch) changing(keys []fieldpath.Path) batch {
	return slices.DeleteFunc(slices.Clone(b), func(g goal) bool {
		return !slices.ContainsFunc(keys, func(key fieldpath.Path) bool { return len(key) > 0 && g.changes(key) })
	})
}

// narrowedTo returns the goals that change any of the keys, or all goals if none does.
func (b batch) narrowedTo(keys []fieldpath.Path) batch {
	if some := b.changing(keys); len(some) > 0 {
		return some
	}
	return b
}

// ableToBlame returns the goals whose plan allows blaming the problem on the chart, and not on a made-up value.
func (b batch) ableToBlame(p judge.Problem) batch {
	return slices.DeleteFunc(slices.Clone(b), func(g goal) bool { return !g.canBlameChart(p) })
}
