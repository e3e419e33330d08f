package flow

import (
	"slices"
	"strings"
	"unicode"
)

// applyTest models the functions that conditions are made of. It returns false for any other function.
func applyTest(function string, arguments []*value) (*value, bool) {
	first, last := arguments[0], arguments[len(arguments)-1]
	var truth *Condition
	switch function {
	case "not":
		first.addRole(Tested)
		truth = not(first.condition())
	case "empty":
		truth = not(first.condition())
	case "len":
		truth = first.condition()
	case "keys":
		first.field(Any)
		return &value{inputs: arguments, truth: first.condition()}, true
	case "hasKey":
		truth = first.index(last).condition()
	case "typeIs", "kindIs", "typeOf", "kindOf", "typeIsLike":
		if slices.Contains(first.texts(), "invalid") {
			truth = not(last.condition())
		} else if len(arguments) == 2 {
			truth = all(last.condition(), nil)
		}
	case "eq", "ne", "contains", "hasPrefix", "hasSuffix":
		oneOf(arguments...).markPrinted()
		truth = some()
		for _, other := range arguments[1:] {
			equal := equality(first, other)
			if equal != nil && equal.Test == Equals && isFragment(function, first.texts()[0]) {
				equal = &Condition{Test: Equals, Key: equal.Key, Operand: equal.Operand, Partial: true}
			}
			truth.Operands = append(truth.Operands, equal)
		}
		if function == "ne" {
			truth = not(truth)
		}
	case "semverCompare":
		oneOf(arguments...).markPrinted()
		return &value{inputs: arguments, truth: versionTest(first, last)}, true
	case "has":
		oneOf(arguments...).markPrinted()
		truth = some()
		for _, item := range last.field(Any).alternatives() {
			truth.Operands = append(truth.Operands, equality(first, item))
		}
	case "gt", "ge", "lt", "le":
		truth = ordering(function, first, last)
	default:
		return nil, false
	}
	return &value{truth: truth}, true
}

// isFragment reports whether a string test looks for only part of a value, as hasSuffix "Gi" does. A
// test for a whole word, such as contains "NodePort", is how many charts write eq.
func isFragment(function, operand string) bool {
	isWord := len(operand) >= 3 && !strings.ContainsFunc(operand, func(r rune) bool { return !unicode.IsLetter(r) })
	return function == "hasPrefix" || function == "hasSuffix" || function == "contains" && !isWord
}

// equality returns the condition for a == b, or nil unless one of them is a constant.
func equality(a, b *value) *Condition {
	if a != nil && a.constant() != nil {
		a, b = b, a
	}
	if a == nil || b == nil || b.constant() == nil {
		return nil
	}
	switch operand := b.constant(); {
	case operand == "" || operand == 0.0 || operand == false || operand == "false":
		return not(a.truth)
	case a.tracks != nil && operand != "true":
		return &Condition{Test: Equals, Key: a.tracks, Operand: operand}
	case operand == "true":
		return a.truth
	}
	return nil
}

func (v *value) constant() any {
	if v.text != nil && v.inputs == nil && !strings.Contains(*v.text, Any) {
		return *v.text
	}
	return v.literal
}

// ordering returns the condition for gt, ge, lt or le, or nil unless b is a constant number.
func ordering(function string, a, b *value) *Condition {
	if a == nil || b == nil {
		return nil
	}
	bound, isNumber := b.literal.(float64)
	if !isNumber {
		return nil
	}
	if a.tracks == nil || function == "gt" && bound == 0 {
		if function[0] == 'l' {
			return not(a.truth)
		}
		return a.truth
	}
	// To reach the branch, one number that satisfies the comparison is enough.
	return &Condition{Test: Equals, Key: a.tracks, Operand: bound + map[string]float64{"gt": 1, "lt": -1}[function]}
}
