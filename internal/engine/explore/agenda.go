package explore

import (
	"slices"
	"text/template/parse"

	"helm-validate/internal/base/flow"
)

const (
	// The goals of a chart are spread over as many renders as workInBranches allows. A small chart
	// so has each goal tried alone, which shows the most: one switch can hide the mistake of another.
	workInBranches = 24_000
	fewestBatches  = 32
	// mostAttempts is how often a goal joins a batch, if others keep spoiling it.
	mostAttempts = 3
	// A chart with few batches also gets few plans for one branch. Later ones seldom succeed.
	batchesForAWay = 16
)

// An agenda says which goals to try next.
type agenda struct {
	// urgent are batches that are tried as they are, and first.
	urgent []batch
	// waiting has a line of goals for each branch, the smallest first.
	waiting [][]goal
	// width is the most goals in a batch.
	width int
	tried map[string]bool // plans, by their flags
}

// newAgenda takes goals in the order of the templates.
func newAgenda(goals []goal, branches int, visited flow.Visits) *agenda {
	a := &agenda{tried: map[string]bool{"": true}}
	lines := map[parse.Node]int{}
	for _, g := range goals {
		g.flags = g.String()
		if line, exists := lines[g.branch]; exists && g.branch != nil {
			a.waiting[line] = append(a.waiting[line], g)
		} else {
			lines[g.branch], a.waiting = len(a.waiting), append(a.waiting, []goal{g})
		}
	}
	for _, line := range a.waiting {
		slices.SortStableFunc(line, func(a, b goal) int { return a.size() - b.size() })
	}
	a.prune(visited)
	distinct := map[string]bool{}
	for _, line := range a.waiting {
		distinct[line[0].flags] = true
	}
	batches := max(workInBranches/max(branches, 1), fewestBatches)
	a.width = (len(distinct) + batches - 1) / batches
	for i, line := range a.waiting {
		line = slices.CompactFunc(line, func(a, b goal) bool { return a.flags == b.flags })
		a.waiting[i] = line[:min(len(line), batches/batchesForAWay)]
	}
	return a
}

// prune drops the goals that have been tried, or whose branch has been rendered. A single
// change is tried all the same, as it is what users most often make.
func (a *agenda) prune(visited flow.Visits) {
	for i, line := range a.waiting {
		for len(line) > 0 && (a.tried[line[0].flags] || visited[line[0].branch] && line[0].size() > 1 && line[0].attempts == 0) {
			line = line[1:]
		}
		a.waiting[i] = line
	}
	a.waiting = slices.DeleteFunc(a.waiting, func(line []goal) bool { return len(line) == 0 })
}

// next returns up to so many batches, or none once all is done.
func (a *agenda) next(count int, visited flow.Visits) []batch {
	batches := slices.Clone(a.urgent[:min(count, len(a.urgent))])
	a.urgent = a.urgent[len(batches):]
	for a.prune(visited); len(batches) < count; {
		b := a.compose()
		if len(b) == 0 {
			break
		}
		batches = append(batches, b)
	}
	return batches
}

// compose takes goals that lie far apart, since it is neighbours that hide each other's mistakes.
func (a *agenda) compose() (b batch) {
	stride := max(len(a.waiting)/max(a.width, 1), 1)
	for start := 0; start < len(a.waiting) && len(b) < a.width; start += stride {
		for _, line := range a.waiting[start:min(start+stride, len(a.waiting))] {
			if g := line[0]; !a.tried[g.flags] && b.takes(g) {
				g.attempts++
				a.tried[g.flags], b = true, append(b, g)
				break
			}
		}
	}
	return b
}

// split has each half of a batch tried by itself.
func (a *agenda) split(b batch) { a.urgent = append(b.halves(), a.urgent...) }

// again gives a goal another turn, in other company.
func (a *agenda) again(g goal) {
	if g.attempts < mostAttempts {
		delete(a.tried, g.flags)
		a.waiting = append(a.waiting, []goal{g})
	}
}

// add takes a goal whose plan has changed.
func (a *agenda) add(g goal) {
	g.flags, g.attempts = g.String(), 1
	a.waiting = slices.Insert(a.waiting, 0, []goal{g})
}
