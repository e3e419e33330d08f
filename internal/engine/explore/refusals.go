package explore

import (
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/flow"
)

// A refusal is a way to a call of fail.
type refusal struct {
	when   *flow.Condition
	guards []fieldpath.Path
}

func refusalsOf(chart flow.Map) (refusals []refusal) {
	for _, branch := range chart.Branches {
		if branch.Refuses() && len(branch.Ways) > 0 {
			refusals = append(refusals, refusal{branch.Ways[0].When, branch.Guards()})
		}
	}
	return refusals
}

// avoid adds to the plan, where it can, what the chart demands beside it: the API that an
// option needs, or the switch for experimental ones.
func (s *solver) avoid(refusals []refusal) {
	for _, r := range refusals {
		if *s.steps = 0; !slices.ContainsFunc(r.guards, s.plan.changes) || !s.surely(r.when, true) {
			continue
		}
		attempt := *s
		attempt.choice = 0
		if attempt.satisfy(r.when, false) && attempt.plan.size() < mostChanges {
			attempt.choice = s.choice
			*s = attempt
		}
	}
}

// surely reports whether a condition is known to come out as wanted, with no further change.
func (s *solver) surely(c *flow.Condition, wanted bool) bool {
	if *s.steps++; c == nil || *s.steps > mostSteps {
		return false
	}
	switch {
	case c.Test == flow.Not:
		return s.surely(c.Operands[0], !wanted)
	case c.Test == flow.All && wanted, c.Test == flow.Some && !wanted:
		return !slices.ContainsFunc(c.Operands, func(operand *flow.Condition) bool { return !s.surely(operand, wanted) })
	case c.Test == flow.All, c.Test == flow.Some:
		return slices.ContainsFunc(c.Operands, func(operand *flow.Condition) bool { return s.surely(operand, wanted) })
	}
	return s.holds(c) == wanted
}
