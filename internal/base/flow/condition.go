package flow

// A Condition says for which values a pipeline is true. Nil is one that is not understood.
type Condition struct {
	Test     Test
	Key      *Key
	Operand  any // a string, bool or number for Equals; the API for Serves
	Operands []*Condition
	// Partial is set if the operand of Equals is only a piece of a value, such as its suffix.
	Partial bool
}

// A Test is the kind of a Condition.
type Test int

// Set is true for a value that templates take for true. All with no operands is true,
// and Some with none is false.
const (
	Set Test = iota
	Equals
	Serves
	Not
	All
	Some
)

func known(truth bool) *Condition {
	if truth {
		return &Condition{Test: All}
	}
	return &Condition{Test: Some}
}

func not(c *Condition) *Condition { return &Condition{Test: Not, Operands: []*Condition{c}} }

func all(conditions ...*Condition) *Condition { return &Condition{Test: All, Operands: conditions} }

func some(conditions ...*Condition) *Condition { return &Condition{Test: Some, Operands: conditions} }

func conditionsOf(values []*value) []*Condition {
	conditions := make([]*Condition, len(values))
	for i, v := range values {
		conditions[i] = v.condition()
	}
	return conditions
}
