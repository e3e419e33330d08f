package explore

import (
	"reflect"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/engine/judge"
)

// A batch is goals that are tried in one render.
type batch []goal

// plan has the changes of all the goals.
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

// takes reports whether a goal is independent of all those in the batch.
func (b batch) takes(g goal) bool {
	return !slices.ContainsFunc(b, func(other goal) bool { return g.disturbs(other) || other.disturbs(g) })
}

// disturbs reports whether a goal changes a key that another sets otherwise, or relies on.
func (g goal) disturbs(other goal) bool {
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

// halves deals the goals out in turn.
func (b batch) halves() []batch {
	halves := make([]batch, min(len(b), 2))
	for i, g := range b {
		halves[i%2] = append(halves[i%2], g)
	}
	return halves
}

func (b batch) among(flags map[string]bool) batch {
	return slices.DeleteFunc(slices.Clone(b), func(g goal) bool { return !flags[g.flags] })
}

// changing returns the goals that change any of the keys.
func (b batch) changing(keys []fieldpath.Path) batch {
	return slices.DeleteFunc(slices.Clone(b), func(g goal) bool {
		return !slices.ContainsFunc(keys, func(key fieldpath.Path) bool { return len(key) > 0 && g.changes(key) })
	})
}

// narrowedTo is changing, unless no goal changes any of the keys.
func (b batch) narrowedTo(keys []fieldpath.Path) batch {
	if some := b.changing(keys); len(some) > 0 {
		return some
	}
	return b
}

func (b batch) proving(p judge.Problem) batch {
	return slices.DeleteFunc(slices.Clone(b), func(g goal) bool { return !g.canProve(p) })
}
