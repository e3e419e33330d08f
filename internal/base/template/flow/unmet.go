package flow

import "slices"

// A Requirement is a test of one key or API, with the result that it must have.
type Requirement struct {
	*Condition
	Wanted bool
}

// Unmet returns the cheapest set of requirements that would make one of the conditions true. cost returns 0 for a
// requirement that is already met. A condition that the analysis cannot model counts as met. The result is empty if one
// of the conditions is true already, or if none can ever be true.
func Unmet(conditions []*Condition, cost func(Requirement) int) []Requirement {
	s := search{cost, map[Requirement]*solution{}}
	if best := s.cheapest(conditions, true); best != nil {
		return best.unmet
	}
	return nil
}

// A solution is one way to satisfy a condition. A nil *solution means that there is none.
type solution struct {
	unmet []Requirement
	cost  int
}

var alreadyMet = &solution{}

type search struct {
	cost   func(Requirement) int
	solved map[Requirement]*solution
}

func (s search) solve(c *Condition, wanted bool) *solution {
	if c == nil {
		return alreadyMet
	}
	requirement := Requirement{c, wanted}
	found, isSolved := s.solved[requirement]
	switch {
	case isSolved:
		return found
	case c.Test == Not:
		found = s.solve(c.Operands[0], !wanted)
	case c.Test == All && wanted, c.Test == AnyOf && !wanted:
		found = s.every(c.Operands, wanted)
	case c.Test == All, c.Test == AnyOf:
		found = s.cheapest(c.Operands, wanted)
	default:
		found = alreadyMet
		if cost := s.cost(requirement); cost > 0 {
			found = &solution{[]Requirement{requirement}, cost}
		}
	}
	s.solved[requirement] = found
	return found
}

func (s search) cheapest(conditions []*Condition, wanted bool) (best *solution) {
	for _, c := range conditions {
		if found := s.solve(c, wanted); found == alreadyMet {
			return found
		} else if found != nil && (best == nil || found.cost < best.cost) {
			best = found
		}
	}
	return best
}

func (s search) every(conditions []*Condition, wanted bool) *solution {
	joined := alreadyMet
	for _, c := range conditions {
		found := s.solve(c, wanted)
		if found == nil {
			return nil
		}
		for _, r := range found.unmet {
			// Key and Operand determine Test. Wanted cannot differ, because one of two opposite requirements is met.
			isSameTest := func(other Requirement) bool { return other.Key == r.Key && other.Operand == r.Operand }
			if !slices.ContainsFunc(joined.unmet, isSameTest) {
				joined = &solution{append(slices.Clip(joined.unmet), r), joined.cost + s.cost(r)}
			}
		}
	}
	return joined
}
