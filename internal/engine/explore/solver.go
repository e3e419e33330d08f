package explore

import (
	"fmt"
	"slices"
	"text/template"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/flow"
)

// A solver looks for the fewest changes that make a condition come out as wanted. It takes
// on trust what it does not understand: the render shows whether the branch was reached.
type solver struct {
	*sampler
	plan   plan
	values any // with the plan applied
	// settled are the simple conditions that later changes must not undo.
	settled []demand
	// choice is which alternative of an "or" to begin with.
	choice int
	serves func(api string) (served, optional bool)
	steps  *int
}

type demand struct {
	*flow.Condition
	wanted bool
}

// mostSteps ends the search in conditions that helpers have multiplied.
const mostSteps = 20_000

func (s *solver) satisfy(c *flow.Condition, wanted bool) bool {
	if *s.steps++; c == nil || *s.steps > mostSteps {
		return c == nil
	}
	switch {
	case c.Test == flow.Not:
		return s.satisfy(c.Operands[0], !wanted)
	case c.Test == flow.All && wanted, c.Test == flow.Some && !wanted:
		return !slices.ContainsFunc(c.Operands, func(operand *flow.Condition) bool { return !s.satisfy(operand, wanted) })
	case c.Test == flow.All, c.Test == flow.Some:
		return s.satisfyOne(c.Operands, wanted)
	}
	if s.holds(c) != wanted && !s.change(c, wanted) {
		return false
	}
	s.settled = append(slices.Clip(s.settled), demand{c, wanted})
	return !slices.ContainsFunc(s.settled, func(d demand) bool { return s.holds(d.Condition) != d.wanted })
}

// satisfyOne takes the operand that needs the least. On a later choice it takes another,
// since what seemed to hold may have rested on something that was not understood.
func (s *solver) satisfyOne(operands []*flow.Condition, wanted bool) bool {
	var solutions []solver
	for _, operand := range operands {
		if attempt := *s; operand != nil && attempt.satisfy(operand, wanted) {
			if solutions = append(solutions, attempt); attempt.plan.size() == s.plan.size() && s.choice == 0 {
				break
			}
		}
	}
	if solutions == nil {
		return slices.Contains(operands, nil)
	}
	slices.SortStableFunc(solutions, func(a, b solver) int { return a.plan.size() - b.plan.size() })
	*s = solutions[s.choice%len(solutions)]
	return true
}

func (s *solver) settledKeys() (keys []fieldpath.Path) {
	for _, d := range s.settled {
		if d.Test != flow.Serves {
			keys = append(keys, s.concrete(d.Key, s.values))
		}
	}
	return keys
}

func (s *solver) holds(c *flow.Condition) bool {
	if c.Test == flow.Serves {
		served, _ := s.serves(c.Operand.(string))
		return served || slices.Contains(s.plan.apis, c.Operand.(string))
	}
	value, _ := s.concrete(c.Key, s.values).Get(s.values)
	if c.Test == flow.Equals {
		return equal(value, c.Operand)
	}
	return truthy(value)
}

func (s *solver) change(c *flow.Condition, wanted bool) bool {
	if c.Test == flow.Serves {
		_, optional := s.serves(c.Operand.(string))
		s.plan.apis = append(slices.Clip(s.plan.apis), c.Operand.(string))
		return wanted && optional
	}
	key := s.concrete(c.Key, s.values)
	if len(key) == 0 || !s.makeRoom(c.Key.Parent()) {
		return false
	}
	current, _ := key.Get(s.values)
	_, isSwitch := current.(bool)
	switch number, isNumber := c.Operand.(float64); {
	case c.Test == flow.Equals && wanted && isNumber:
		s.assign(key, int64(number), false)
	case c.Test == flow.Equals && wanted:
		s.assign(key, c.Operand, c.Partial)
	case c.Test == flow.Equals:
		s.assign(key, s.otherThan(c.Key, current), true)
	case wanted:
		value := s.fill(c.Key, key, s.values)
		s.assign(key, value, !isSwitch && (value != true || isPrinted(c.Key)))
	case isSwitch:
		s.assign(key, false, false)
	default:
		s.assign(key, emptied(current), true)
	}
	return true
}

// makeRoom sees to it that the entry of a range exists, with the fields that are read of it.
func (s *solver) makeRoom(parent *flow.Key) bool {
	if parent.Parent() == nil {
		return true
	}
	path := s.concrete(parent, s.values)
	switch value, _ := path.Get(s.values); value.(type) {
	case map[string]any, []any:
		return true
	case nil:
		if s.makeRoom(parent.Parent()) && parent.Path().Field() == flow.Any {
			s.assign(path, s.fill(parent, path, s.values), true)
		}
		return true
	}
	return false
}

func (s *solver) assign(key fieldpath.Path, value any, sample bool) {
	s.plan, s.values = s.plan.with(s.values, key, value, sample), key.With(s.values, value)
}

func (s *solver) assignUnless(key fieldpath.Path, value any) {
	if current, _ := key.Get(s.values); !equal(current, value) {
		s.assign(key, value, false)
	}
}

func equal(a, b any) bool { return fmt.Sprint(a) == fmt.Sprint(b) }

func truthy(value any) bool {
	truth, _ := template.IsTrue(value)
	return truth
}

// emptied returns what makes a value false. An empty map would be merged with the default.
func emptied(value any) any {
	switch value.(type) {
	case string:
		return ""
	case []any:
		return []any{}
	case float64, int64:
		return int64(0)
	}
	return nil
}
