package explore

import (
	"reflect"
	"slices"
	"text/template/parse"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/engine/judge"
)

const (
	// The number of batches is workInBranches divided by the chart's number of branches, and at least minBatches. A
	// small chart therefore gets a batch for each goal. Rendering goals alone finds the most mistakes, because one
	// change can hide the mistake that another would reveal.
	workInBranches = 24_000
	minBatches     = 32
	// maxAttempts is how many batches a goal may join, if other goals keep breaking the template that it needs.
	maxAttempts = 3
	// Each branch gets at most (number of batches) / batchesPerAlternative plans. Further plans seldom succeed.
	batchesPerAlternative = 16
)

// A queue decides which goals to render next, and groups them into batches.
type queue struct {
	// urgent holds the halves of batches that were split. They are rendered first, and are not regrouped.
	urgent []batch
	// waiting has a list of alternative goals for each branch, with the smallest plan first.
	waiting [][]goal
	// batchSize is the maximum number of goals in a batch.
	batchSize int
	tried     map[string]bool // the flags of each plan that has been put in a batch
}

// newQueue returns a queue of the goals, which must be in template order. branches is the chart's number of branches.
func newQueue(goals []goal, branches int, visited flow.Visits) *queue {
	q := &queue{tried: map[string]bool{"": true}}
	indexOf := map[parse.Node]int{}
	for _, g := range goals {
		g.flags = g.String()
		if i, exists := indexOf[g.branch]; exists && g.branch != nil {
			q.waiting[i] = append(q.waiting[i], g)
		} else {
			indexOf[g.branch] = len(q.waiting)
			q.waiting = append(q.waiting, []goal{g})
		}
	}
	for _, alternatives := range q.waiting {
		slices.SortStableFunc(alternatives, func(g, h goal) int { return g.size() - h.size() })
	}
	q.prune(visited)
	distinct := map[string]bool{}
	for _, alternatives := range q.waiting {
		distinct[alternatives[0].flags] = true
	}
	batches := max(workInBranches/max(branches, 1), minBatches)
	q.batchSize = (len(distinct) + batches - 1) / batches
	for i, alternatives := range q.waiting {
		alternatives = slices.CompactFunc(alternatives, func(g, h goal) bool { return g.flags == h.flags })
		q.waiting[i] = alternatives[:min(len(alternatives), batches/batchesPerAlternative)]
	}
	return q
}

// prune drops the goals that have been tried, or whose branch has already been rendered. It keeps an untried goal with
// a single change even if its branch has been rendered, because users most often change one value.
func (q *queue) prune(visited flow.Visits) {
	isDone := func(g goal) bool { return q.tried[g.flags] || visited[g.branch] && g.size() > 1 && g.attempts == 0 }
	for i, alternatives := range q.waiting {
		for len(alternatives) > 0 && isDone(alternatives[0]) {
			alternatives = alternatives[1:]
		}
		q.waiting[i] = alternatives
	}
	q.waiting = slices.DeleteFunc(q.waiting, func(alternatives []goal) bool { return len(alternatives) == 0 })
}

// next returns up to count batches, or none if the queue is empty.
func (q *queue) next(count int, visited flow.Visits) []batch {
	batches := slices.Clone(q.urgent[:min(count, len(q.urgent))])
	q.urgent = q.urgent[len(batches):]
	q.prune(visited)
	for len(batches) < count {
		b := q.compose()
		if len(b) == 0 {
			break
		}
		batches = append(batches, b)
	}
	return batches
}

// compose builds a batch from goals that are far apart in the templates, because neighbouring branches
// are the most likely to hide each other's mistakes.
func (q *queue) compose() (b batch) {
	stride := max(len(q.waiting)/max(q.batchSize, 1), 1)
	for start := 0; start < len(q.waiting) && len(b) < q.batchSize; start += stride {
		for _, alternatives := range q.waiting[start:min(start+stride, len(q.waiting))] {
			if g := alternatives[0]; !q.tried[g.flags] && b.accepts(g) {
				g.attempts++
				q.tried[g.flags] = true
				b = append(b, g)
				break
			}
		}
	}
	return b
}

// split queues the two halves of a batch, to be rendered separately. Neighbouring goals go to different halves.
func (q *queue) split(b batch) {
	halves := make([]batch, min(len(b), 2))
	for i, g := range b {
		halves[i%2] = append(halves[i%2], g)
	}
	q.urgent = append(halves, q.urgent...)
}

// retry queues a goal again, to be rendered in a different batch.
func (q *queue) retry(g goal) {
	if g.attempts < maxAttempts {
		delete(q.tried, g.flags)
		q.waiting = append(q.waiting, []goal{g})
	}
}

// add puts a goal whose plan has changed at the front of the queue.
func (q *queue) add(g goal) {
	g.flags = g.String()
	g.attempts = 1
	q.waiting = slices.Insert(q.waiting, 0, []goal{g})
}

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

// among returns the goals whose [goal.flags] are in the given set.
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
