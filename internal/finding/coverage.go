package finding

import (
	"cmp"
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

// A Branch is the body or the else of an if, with or range.
type Branch struct {
	Location
	Rendered bool
}

// NewCoverage counts the branches of a chart.
func NewCoverage(chart string, branches []Branch, listMissed bool) Coverage {
	c := Coverage{Chart: chart, Branches: len(branches), all: branches, listMissed: listMissed}
	for _, branch := range branches {
		if branch.Rendered {
			c.Rendered++
		} else if listMissed {
			c.Missed = append(c.Missed, branch.Location)
		}
	}
	slices.SortStableFunc(c.Missed, func(a, b Location) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	return c
}

// addCoverage counts a branch as rendered if any job of its chart met it.
func (r *Report) addCoverage(more Coverage) {
	i := slices.IndexFunc(r.Coverage, func(c Coverage) bool { return c.Chart == more.Chart && c.Branches == more.Branches })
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
