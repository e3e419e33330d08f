package explore

import (
	"cmp"
	"slices"

	"helm-validate/internal/engine/finding"
)

// Coverage counts a branch as rendered if any of the surveys, all of one chart, met it.
func Coverage(chart string, surveys []*Survey, listMissed bool) finding.Coverage {
	coverage := finding.Coverage{Chart: chart, Branches: len(surveys[0].branches)}
	for _, branch := range surveys[0].branches {
		if slices.ContainsFunc(surveys, func(s *Survey) bool { return s.visited[branch.First] }) {
			coverage.Rendered++
		} else if listMissed {
			coverage.Missed = append(coverage.Missed, finding.Location{File: branch.File, Line: branch.Line, Column: branch.Column})
		}
	}
	slices.SortStableFunc(coverage.Missed, func(a, b finding.Location) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	return coverage
}
