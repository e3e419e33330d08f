package flow

import (
	"maps"
	"slices"
	"strings"
)

// A value describes everything that a pipeline could evaluate to. A nil *value means that the result
// is unknown and does not depend on the chart's values.
type value struct {
	key *Key // set if the pipeline evaluates to the value of this key in .Values
	// nameOf is set if the pipeline evaluates to the name of this map entry, like $k in range $k, $v.
	nameOf *Key
	// text is set for a string constant. The wildcard [Any] stands for the parts of the string that are not known.
	text    *string
	literal any // set for a constant number or boolean
	fields  map[string]*value
	items   *value   // the items of a list, or the entries of a map whose keys are computed
	either  []*value // other values that it may be
	inputs  []*value // the values that it was computed from
	// onlyIf, if set, is the condition under which the alternative in either is chosen.
	onlyIf *Condition
	// tracks is a key whose value this value equals whenever that key is set, as .Values.a is for .Values.a | default
	// "b". Conversions of type and case are ignored.
	tracks *Key
	truth  *Condition // the condition under which a template treats the value as true

	isOutput bool // the value is what a helper printed
	printed  bool // markPrinted has been called
}

func ofKey(key *Key) *value {
	return &value{key: key, tracks: key, truth: &Condition{Test: Set, Key: key}}
}

func constant(text string) *value {
	return &value{text: &text, truth: known(text != "")}
}

func oneOf(values ...*value) *value {
	values = slices.DeleteFunc(slices.Clone(values), func(v *value) bool { return v == nil })
	if len(values) == 0 {
		return nil
	} else if len(values) == 1 {
		return values[0]
	}
	return &value{either: values}
}

// chosenIf returns v as an alternative that is chosen only under a condition.
func (v *value) chosenIf(when *Condition) *value {
	if v == nil || v.constant() != nil {
		return v
	}
	return &value{either: []*value{v}, onlyIf: when}
}

func (v *value) condition() *Condition {
	if v == nil {
		return nil
	}
	return v.truth
}

func (v *value) tracked() *Key {
	if v == nil {
		return nil
	}
	return v.tracks
}

// reach returns v and all values that can be reached from it by following links, each once.
func (v *value) reach(links func(*value) []*value) []*value {
	if v == nil {
		return nil
	}
	found := []*value{v}
	var seen map[*value]bool
	for i := 0; i < len(found); i++ {
		for _, next := range links(found[i]) {
			if seen == nil {
				seen = map[*value]bool{v: true, nil: true}
			}
			if !seen[next] {
				seen[next] = true
				found = append(found, next)
			}
		}
	}
	return found
}

// alternatives returns v and all other values that it may be.
func (v *value) alternatives() []*value {
	return v.reach(func(v *value) []*value { return v.either })
}

// parts returns the values that v may be, is computed from, or contains.
func (v *value) parts() []*value {
	if v.inputs == nil && v.items == nil && v.fields == nil {
		return v.either
	}
	parts := slices.Concat(v.either, v.inputs, []*value{v.items})
	for _, name := range slices.Sorted(maps.Keys(v.fields)) {
		parts = append(parts, v.fields[name])
	}
	return parts
}

// eachKey visits the keys among v and its parts, each with the condition under which that key contributes to v. It does
// not look into the output of a helper, whose actions have their own conditions.
func (v *value) eachKey(when *Condition, seen map[*value]bool, visit func(*Key, *Condition)) {
	if v == nil || v.isOutput || seen[v] {
		return
	}
	seen[v] = true
	if v.onlyIf != nil {
		when = all(when, v.onlyIf)
	}
	if v.key != nil {
		visit(v.key, when)
	}
	for _, part := range v.parts() {
		part.eachKey(when, seen, visit)
	}
}

// field returns the possible values of the named field of v. Pass the wildcard [Any] if the name is not known.
func (v *value) field(name string) *value {
	var found []*value
	var keys []*Key
	for _, v := range v.alternatives() {
		if v.key != nil && !slices.Contains(keys, v.key) {
			keys = append(keys, v.key)
			found = append(found, ofKey(v.key.child(name)))
		}
		if v.inputs != nil {
			found = append(found, &value{inputs: v.inputs})
		}
		found = append(found, v.items, v.fields[name])
		if name == Any {
			found = append(found, (&value{fields: v.fields}).parts()...)
		}
	}
	field := oneOf(found...)
	if field != nil && field.truth == nil && len(keys) > 0 && len(field.either) > 0 {
		// v is a merge of several maps. Setting the field in any of them sets it in the result, so use the first.
		first := ofKey(keys[0].child(name))
		return &value{either: field.either, tracks: first.key, truth: first.truth}
	}
	return field
}

// index is like field, for a name that is computed.
func (v *value) index(name *value) *value {
	var found []*value
	for _, text := range name.texts() {
		if strings.Contains(text, Any) {
			text = Any
		}
		found = append(found, v.field(text))
	}
	return oneOf(found...)
}

// maxAlternatives limits the strings kept for a value, the sites kept for a key, and the routes kept for a branch.
const maxAlternatives = 32

// texts returns the strings that the value may be.
func (v *value) texts() []string {
	var texts []string
	for _, v := range v.alternatives() {
		text := Any
		if v.text != nil {
			text = *v.text
		}
		if (v.either == nil || v.text != nil || v.key != nil) && !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	if len(texts) == 0 || len(texts) > maxAlternatives {
		return []string{Any}
	}
	return texts
}

// markPrinted records that the whole value, with everything in it, may reach the output.
func (v *value) markPrinted() {
	if v == nil || v.printed {
		return
	}
	v.printed = true
	if v.key != nil {
		v.key.whole = true
	}
	for _, part := range v.parts() {
		part.markPrinted()
	}
}

// addRole gives a role to each key that the value may be.
func (v *value) addRole(role Role) {
	for _, v := range v.alternatives() {
		if v.key != nil {
			v.key.roles |= role
		}
	}
}

// sources returns the values that v may be or is computed from. Unlike parts, it omits those that v contains.
func (v *value) sources() []*value { return slices.Concat(v.either, v.inputs) }

// addEntries adds the entries of other to the map v in place, as set and merge do.
func (v *value) addEntries(other *value) {
	if v == nil || v.printed || slices.ContainsFunc(v.alternatives(), func(v *value) bool { return v.key != nil }) {
		other.markPrinted() // templates may read those entries from v in ways that the analysis does not follow
	}
	if v != nil && other != nil {
		v.either = append(slices.Clip(v.either), other)
	}
}
