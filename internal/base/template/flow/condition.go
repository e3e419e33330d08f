package flow

// A Condition says for which values a pipeline is true. A nil *Condition is one that the analysis cannot model.
type Condition struct {
	Test     Test
	Key      *Key
	Operand  any // a string, bool or number for Equals; the API for Serves
	Operands []*Condition
	// Partial is set if the operand of Equals is not a complete, real value, but a suffix, say, or an example version.
	Partial bool
}

// A Test is the kind of a Condition.
type Test int

// The kinds of condition.
const (
	Set    Test = iota // Key has a value that templates treat as true
	Equals             // Key equals Operand
	Serves             // the cluster serves the API in Operand
	Not                // Operands[0] is false
	All                // all Operands are true; with none, it is true
	AnyOf              // at least one of Operands is true; with none, it is false
)

// known returns a condition that is always true or always false.
func known(truth bool) *Condition {
	if truth {
		return &Condition{Test: All}
	}
	return &Condition{Test: AnyOf}
}

func not(c *Condition) *Condition { return &Condition{Test: Not, Operands: []*Condition{c}} }

func all(conditions ...*Condition) *Condition { return &Condition{Test: All, Operands: conditions} }

func some(conditions ...*Condition) *Condition { return &Condition{Test: AnyOf, Operands: conditions} }

func conditionsOf(values []*value) []*Condition {
	conditions := make([]*Condition, len(values))
	for i, v := range values {
		conditions[i] = v.condition()
	}
	return conditions
}
