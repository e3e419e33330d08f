package explore

import (
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/flow"
)

// A refusal is a condition under which the chart calls fail, with the keys that the condition tests.
type refusal struct {
	when   *flow.Condition
	guards []fieldpath.Path
}

func refusalsOf(chart flow.BranchMap) (refusals []refusal) {
	for _, branch := range chart.Branches {
		if branch.CallsFail() {
			refusals = append(refusals, refusal{branch.Routes[0].When, branch.Guards()})
		}
	}
	return refusals
}

// avoid extends the plan, where possible, so that it does not make the chart call fail. For example,
// it adds the API that an option needs, or turns on the switch that allows experimental options.
func (s *solver) avoid(refusals []refusal) {
	for _, r := range refusals {
		*s.steps = 0
		if !slices.ContainsFunc(r.guards, s.plan.changes) || !s.surely(r.when, true) {
			continue
		}
		attempt := *s
		attempt.choice = 0
		if attempt.satisfy(r.when, false) && attempt.plan.size() < maxChanges {
			attempt.choice = s.choice
			*s = attempt
		}
	}
}

// surely reports whether c is known to evaluate to wanted under the current plan.
func (s *solver) surely(c *flow.Condition, wanted bool) bool {
	*s.steps++
	if c == nil || *s.steps > maxSteps {
		return false
	}
	switch {
	case c.Test == flow.Not:
		return s.surely(c.Operands[0], !wanted)
	case c.Test == flow.All && wanted, c.Test == flow.AnyOf && !wanted:
		return !slices.ContainsFunc(c.Operands, func(c *flow.Condition) bool { return !s.surely(c, wanted) })
	case c.Test == flow.All, c.Test == flow.AnyOf:
		return slices.ContainsFunc(c.Operands, func(c *flow.Condition) bool { return s.surely(c, wanted) })
	}
	return s.holds(c) == wanted
}
