package explore

import (
	"fmt"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/template/gotemplate"
)

// A solver looks for the fewest changes to the values that make a condition true or false. A condition that the static
// analysis could not model is assumed to be satisfied. The render then shows whether the branch was really reached.
type solver struct {
	*sampler
	plan   plan
	values any // with the plan applied
	// settled lists the tests that are already satisfied, which later changes must not undo.
	settled []flow.Requirement
	// choice selects among the ways to satisfy an "or": 0 is the one with the fewest changes.
	choice int
	serves func(api string) (served, optional bool)
	steps  *int // conditions visited, shared with copies of the solver
}

// maxSteps limits the search, because nested helpers can make a condition very large.
const maxSteps = 20_000

// satisfy extends the plan so that c evaluates to wanted, and reports whether it succeeded.
func (s *solver) satisfy(c *flow.Condition, wanted bool) bool {
	*s.steps++
	if c == nil || *s.steps > maxSteps {
		return c == nil
	}
	switch {
	case c.Test == flow.Not:
		return s.satisfy(c.Operands[0], !wanted)
	case c.Test == flow.All && wanted, c.Test == flow.AnyOf && !wanted:
		return !slices.ContainsFunc(c.Operands, func(c *flow.Condition) bool { return !s.satisfy(c, wanted) })
	case c.Test == flow.All, c.Test == flow.AnyOf:
		return s.satisfyOne(c.Operands, wanted)
	}
	if s.holds(c) != wanted && !s.change(c, wanted) {
		return false
	}
	s.settled = append(slices.Clip(s.settled), flow.Requirement{Condition: c, Wanted: wanted})
	return !slices.ContainsFunc(s.settled, func(r flow.Requirement) bool { return s.holds(r.Condition) != r.Wanted })
}

// satisfyOne satisfies the operand that needs the fewest changes, or another one if s.choice is not 0.
// The others are worth trying because the cheapest may depend on a condition that could not be modelled.
func (s *solver) satisfyOne(operands []*flow.Condition, wanted bool) bool {
	var solutions []solver
	for _, operand := range operands {
		if attempt := *s; operand != nil && attempt.satisfy(operand, wanted) {
			solutions = append(solutions, attempt)
			if attempt.plan.size() == s.plan.size() && s.choice == 0 {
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
	for _, r := range s.settled {
		if r.Test != flow.Serves {
			keys = append(keys, s.concrete(r.Key, s.values))
		}
	}
	return keys
}

func (s *solver) holds(c *flow.Condition) bool {
	if c.Test == flow.Serves {
		served, _ := s.serves(c.Operand.(string))
		return served || slices.Contains(s.plan.apis, c.Operand.(string))
	}
	value := s.concrete(c.Key, s.values).At(s.values)
	if c.Test == flow.Equals {
		return equal(value, c.Operand)
	}
	return gotemplate.IsTrue(value)
}

// change sets a value or adds an API so that a single test evaluates to wanted. It reports whether that is possible.
func (s *solver) change(c *flow.Condition, wanted bool) bool {
	if c.Test == flow.Serves {
		_, optional := s.serves(c.Operand.(string))
		s.plan.apis = append(slices.Clip(s.plan.apis), c.Operand.(string))
		return wanted && optional
	}
	key := s.concrete(c.Key, s.values)
	if len(key) == 0 || !s.ensureParent(c.Key.Parent()) {
		return false
	}
	current := key.At(s.values)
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

// ensureParent prepares for setting a key under parent. If the key is inside an entry of an empty list
// or map that a range iterates over, it creates that entry with the fields that templates read. It
// returns false if parent is a scalar.
func (s *solver) ensureParent(parent *flow.Key) bool {
	if parent.Parent() == nil {
		return true
	}
	path := s.concrete(parent, s.values)
	switch value := path.At(s.values); value.(type) {
	case map[string]any, []any:
		return true
	case nil:
		if s.ensureParent(parent.Parent()) && parent.Path().Field() == flow.Any {
			s.assign(path, s.fill(parent, path, s.values), true)
		}
		return true
	}
	return false
}

func (s *solver) assign(key fieldpath.Path, value any, sample bool) {
	s.plan = s.plan.with(s.values, key, value, sample)
	s.values = key.With(s.values, value)
}

func equal(a, b any) bool { return fmt.Sprint(a) == fmt.Sprint(b) }

// emptied returns a false value to replace the given one. For a map it returns nil, because Helm would merge an empty
// map with the chart's default.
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

// avoid extends the plan, where possible, so that it does not make the chart call fail. For example, it adds the API
// that an option needs, or turns on the value that allows experimental options.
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
