package valueuse

import (
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/chartindex"
	"helm-validate/renderer"
)

// A Switch is a key, such as ingress.enabled, whose value keeps the templates from using another key.
type Switch struct {
	Key renderer.Path
	// Value is a value for Key with which the templates would use the other key.
	Value any
	// Reason describes the present value, as in "ingress.enabled is false". Advice says how to change it.
	Reason, Advice string
	// Undeclared is set if neither the chart's nor the user's values have Key. It records how templates use Key.
	Undeclared *flow.Key
}

// flip returns the Switch that changes the boolean at key to wanted.
func flip(key renderer.Path, wanted bool) Switch {
	return Switch{
		Key: key, Value: wanted,
		Reason: fmt.Sprintf("%s is %t", key, !wanted), Advice: fmt.Sprintf("set %s to %t", key, wanted),
	}
}

// These costs rank the keys that may keep a value from being used. The likeliest, and so the cheapest, is a key that
// the user has set. The next likeliest is any boolean.
const (
	costOfUsersSwitch = 1
	costOfBoolean     = 10
	costOfOther       = 15
)

// findSwitches fills in the suspect's switches and APIs. isEvident is set if the output clearly contains the suspect's
// value. The result is true if the key must not be reported, because it is meant to have no effect or its effect
// depends on the cluster.
func (u usage) findSwitches(s *Suspect, levels [][]*flow.Key, isEvident bool) (isDeliberate bool) {
	owner := u.ownerOf(s.Key)
	var uses []*flow.Condition
	for depth := len(owner.Prefix) + 1; depth < len(levels); depth++ {
		for _, mention := range levels[depth] {
			uses = append(uses, mention.PrintedWhen()...)
			isEvident = isEvident || mention.Has(flow.InNotes) // trial renders do not show the notes
			if depth == len(s.Key) {
				uses = append(uses, mention.TestedWhen()...)
			}
		}
	}
	var switches []Switch
	for _, r := range flow.Unmet(uses, func(r flow.Requirement) int { return u.costOf(r, s.Key) }) {
		if r.Test == flow.Serves {
			s.APIs = append(s.APIs, r.Operand.(string))
			isDeliberate = isDeliberate || !r.Wanted
			continue
		}
		needed := u.switchFor(r, s.Key)
		switches = append(switches, needed)
		// Nobody would fill an empty list or map in another block of the values just to make this key work.
		isUnrelated := needed.Value != nil && !fieldpath.IsScalar(needed.Value) && !s.Key.Within(needed.Key.Parent())
		isDeliberate = isDeliberate || isUnrelated
	}
	// The analysis cannot follow every chart, so also look for keys named enabled.
	above := u.switchesAbove(s.Key)
	for _, off := range above {
		isDeliberate = isDeliberate || u.isChosen(off.Key)
		if len(switches) == 0 && !isEvident {
			s.Switches = append(s.Switches, off)
		}
	}
	s.Switches = append(s.Switches, switches...)
	for chart := owner; !u.Enabled[chart.Path]; chart = chart.Parent {
		on, found := u.switchOf(chart)
		isSame := func(other Switch) bool { return slices.Equal(other.Key, on.Key) }
		if found && !slices.ContainsFunc(s.Switches, isSame) {
			s.Switches = append(s.Switches, on)
		}
	}
	if s.Switches == nil {
		return isDeliberate || s.APIs != nil || !u.Enabled[owner.Path]
	}
	// A chart often prepares a subchart's values for options that its users may choose. So a chart's own value is
	// reported only if it is in a map that has enabled: false.
	isPrepared := u.ofChart && above == nil
	isChosen := func(needed Switch) bool { return u.isChosen(needed.Key) }
	return isDeliberate || isPrepared || s.Value == false || slices.ContainsFunc(s.Switches, isChosen)
}

// isChosen reports whether the user, or the values that are being checked, set key.
func (u usage) isChosen(key renderer.Path) bool {
	_, byUser := key.Get(u.UserValues.Merged)
	_, byChecked := key.Get(u.checked)
	return byUser || byChecked
}

// costOf returns the cost of meeting a requirement for the use of key. The cost is 0 if the requirement is already met,
// cannot be evaluated exactly, or is about key itself.
func (u usage) costOf(r flow.Requirement, key renderer.Path) int {
	if r.Test == flow.Serves {
		if slices.Contains(u.Options.APIVersions, r.Operand.(string)) == r.Wanted {
			return 0
		}
		return costOfOther
	}
	tested, isKnown := resolve(r.Key, key)
	value := tested.At(u.Values())
	holds := gotemplate.IsTrue(value)
	if r.Test == flow.Equals {
		holds = strings.EqualFold(textOf(value), textOf(r.Operand))
	}
	// A comparison with a number or with part of a string cannot be evaluated, because the analysis keeps only one
	// value that would satisfy it.
	_, isWord := r.Operand.(string)
	isExact := r.Test == flow.Set || isWord && !r.Partial
	_, isBoolean := value.(bool)
	switch {
	case !isKnown || !isExact || holds == r.Wanted || key.Within(tested):
		return 0
	case u.isChosen(tested):
		return costOfUsersSwitch
	case isBoolean:
		return costOfBoolean
	}
	return costOfOther
}

// resolve returns the path of a mention, with each wildcard step (flow.Any) replaced by the same step of key. It
// returns false if key does not start with the steps before a wildcard.
func resolve(mention *flow.Key, key renderer.Path) (renderer.Path, bool) {
	path := mention.Path()
	for i, step := range path {
		if step.Key != flow.Any {
			continue
		} else if i >= len(key) || !key.Within(path[:i]) {
			return nil, false
		}
		path[i] = key[i]
	}
	return path, true
}

// switchFor returns the change that meets a requirement for the use of key.
func (u usage) switchFor(r flow.Requirement, key renderer.Path) Switch {
	tested, _ := resolve(r.Key, key)
	value, isDeclared := tested.Get(u.Values())
	s, name := Switch{Key: tested, Value: Marker}, tested.String()
	switch kind := gotemplate.KindOf(value); {
	case r.Test == flow.Equals && r.Wanted:
		s.Value = r.Operand
		s.Reason, s.Advice = fmt.Sprintf("%s is not %q", name, r.Operand), fmt.Sprint("set ", name, " to ", r.Operand)
	case r.Test == flow.Equals:
		s.Reason, s.Advice = fmt.Sprintf("%s is %q", name, r.Operand), "change "+name
	case kind == gotemplate.Boolean:
		s = flip(tested, r.Wanted)
	case !r.Wanted:
		s.Value = nil
		s.Reason, s.Advice = name+" is set", "set "+name+" to null"
	default:
		s.Value = Sample(kind)
		s.Reason, s.Advice = name+" is not set", "set "+name
	}
	if !isDeclared {
		s.Undeclared = r.Key
		s.Reason += " (the template tests it, and values.yaml does not have it)"
	}
	return s
}

// switchesAbove returns the keys named enabled that are false, next to key or to one of its parents.
func (u usage) switchesAbove(key renderer.Path) (switches []Switch) {
	for depth := 1; depth < len(key); depth++ {
		if off := key[:depth].Child("enabled"); off.At(u.Values()) == false && !slices.Equal(off, key) {
			switches = append(switches, flip(off, true))
		}
	}
	return switches
}

// switchOf returns the condition or tag that turns a subchart off.
func (u usage) switchOf(chart *chartindex.Component) (_ Switch, found bool) {
	keys := chartindex.ConditionKeys(chart.Parent.Prefix, chart.Dependency.Condition)
	for _, tag := range chart.Dependency.Tags {
		keys = append(keys, fieldpath.New("tags", tag))
	}
	for _, key := range keys {
		// The merged values omit the defaults of a disabled subchart, so check its defaults too.
		if declared, _ := u.defaultOf(key); key.At(u.Values()) == false || declared == false {
			return flip(key, true), true
		}
	}
	return Switch{}, false
}
