package flow

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/Masterminds/semver/v3"
)

// A Condition says for which values a pipeline is true. A nil *Condition is one that the analysis cannot model.
type Condition struct {
	Test     Test
	Key      *Key
	Operand  any // for Equals, a string, bool or number; for Serves, the API's name
	Operands []*Condition
	// Partial is set if the operand of Equals is only one example of the values that pass the test, such as "Gi" for
	// hasSuffix "Gi", or one version that satisfies a semverCompare.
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

var always, never = all(), some()

// known returns a condition that is always true or always false.
func known(truth bool) *Condition {
	if truth {
		return always
	}
	return never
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
			break
		}
		last.addRole(TypeTested)
		if len(arguments) == 2 {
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

// isFragment reports whether a string test looks for only part of a value, as hasSuffix "Gi" does. A test for a
// whole word, such as contains "NodePort", does not count, because many charts use it in place of eq.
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

var (
	versionKey    = regexp.MustCompile(`(?i)version|^tag$`)
	kubernetesKey = regexp.MustCompile(`(?i)kube|k8s`)
	versionBound  = regexp.MustCompile(`(v?)(\d+(?:\.\d+){0,2})`)
)

// versionTest models semverCompare as a test for equality with one version that satisfies the constraint. It
// ignores keys that hold the Kubernetes version, which belongs to the cluster even if a value can override it.
func versionTest(constraint, version *value) *Condition {
	example := versionIn(constraint.texts()[0])
	var ways []*Condition
	for _, v := range version.reach((*value).sources) {
		if v.key == nil || example == "" {
			continue
		}
		if versionKey.MatchString(v.key.name) && !kubernetesKey.MatchString(v.key.name) {
			ways = append(ways, &Condition{Test: Equals, Key: v.key, Operand: example, Partial: true})
		}
	}
	if ways == nil {
		return nil
	}
	return some(ways...)
}

// versionIn returns a version that satisfies the constraint and is next to its first bound, or "" if it finds none.
func versionIn(constraint string) string {
	allowed, err := semver.NewConstraint(constraint)
	bound := versionBound.FindStringSubmatch(constraint)
	if err != nil || bound == nil || strings.Contains(constraint, Any) {
		return ""
	}
	edge, err := semver.NewVersion(bound[2])
	if err != nil {
		return ""
	}
	major, minor, patch := edge.Major(), edge.Minor(), edge.Patch()
	before := func(n uint64) uint64 { return max(n, 1) - 1 }
	for _, near := range [][3]uint64{
		{major, minor, patch}, {major, minor, patch + 1}, {major, minor + 1, 0},
		{major, minor, before(patch)}, {major, before(minor), 0}, {before(major), 0, 0},
	} {
		if v := semver.New(near[0], near[1], near[2], "", ""); allowed.Check(v) {
			return fmt.Sprint(bound[1], v)
		}
	}
	return ""
}
