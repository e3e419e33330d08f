package finding

import (
	"slices"
)

// Coverage says how many of a chart's branches were rendered.
type Coverage struct {
	Chart    string     `json:"chart"`
	Branches int        `json:"branches"`
	Rendered int        `json:"rendered"`
	Missed   []Location `json:"missed,omitempty"`

	all        []Branch
	listMissed bool
}

// A Branch is the body or the else part of an if, with or range action.
type Branch struct {
	Location
	Rendered bool
}

// NewCoverage counts the rendered branches of a chart. If listMissed is set, it also lists the others.
func NewCoverage(chart string, branches []Branch, listMissed bool) Coverage {
	c := Coverage{Chart: chart, Branches: len(branches), all: branches, listMissed: listMissed}
	for _, branch := range branches {
		if branch.Rendered {
			c.Rendered++
		} else if listMissed {
			c.Missed = append(c.Missed, branch.Location)
		}
	}
	slices.SortStableFunc(c.Missed, Location.compare)
	return c
}

// addCoverage adds one job's coverage. A branch counts as rendered if any job of its chart rendered it.
func (r *Report) addCoverage(more Coverage) {
	isSameChart := func(c Coverage) bool { return c.Chart == more.Chart && c.Branches == more.Branches }
	i := slices.IndexFunc(r.Coverage, isSameChart)
	if i < 0 {
		r.Coverage = append(r.Coverage, more)
		return
	}
	branches := slices.Clone(r.Coverage[i].all)
	for n, branch := range more.all {
		branches[n].Rendered = branches[n].Rendered || branch.Rendered
	}
	r.Coverage[i] = NewCoverage(more.Chart, branches, more.listMissed)
}
