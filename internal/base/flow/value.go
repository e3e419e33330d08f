package flow

import (
	"maps"
	"slices"
	"strings"
)

// A value is all that a pipeline may give. Nil is a value that has nothing to do with
// the chart's values.
type value struct {
	key *Key // it is this key's value
	// nameOf is set if it is the name of an entry, as the first variable of a range.
	nameOf *Key
	// text is set for a constant. Any stands for the parts that are not known.
	text    *string
	literal any // set for a constant number or boolean
	fields  map[string]*value
	items   *value   // of a list, or under computed keys
	either  []*value // it may be any of these too
	inputs  []*value // it was computed from these
	// tracks is the key that it equals, but for its type or case, when that key is set.
	tracks *Key
	truth  *Condition

	read bool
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

// reach returns the values that the links lead to from v, each once.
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

func (v *value) alternatives() []*value {
	return v.reach(func(v *value) []*value { return v.either })
}

func (v *value) parts() []*value {
	parts := slices.Concat(v.either, v.inputs, []*value{v.items})
	for _, name := range slices.Sorted(maps.Keys(v.fields)) {
		parts = append(parts, v.fields[name])
	}
	return parts
}

// field takes Any for a name that is not known.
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
		// Of merged maps, setting the field in any one sets it in the result.
		first := ofKey(keys[0].child(name))
		return &value{either: field.either, tracks: first.key, truth: first.truth}
	}
	return field
}

// index is field for a name that is computed.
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

// mostTexts bounds the constants that are told apart.
const mostTexts = 32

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
	if len(texts) == 0 || len(texts) > mostTexts {
		return []string{Any}
	}
	return texts
}

// use notes that all of the value may reach the output.
func (v *value) use() {
	if v == nil || v.read {
		return
	}
	v.read = true
	if v.key != nil {
		v.key.whole = true
	}
	for _, part := range v.parts() {
		part.use()
	}
}

// cast gives a role to each key that the value may be.
func (v *value) cast(role Role) {
	for _, v := range v.alternatives() {
		if v.key != nil {
			v.key.roles |= role
		}
	}
}

// sources are the values that this one is or is made from, but for those that it only holds.
func (v *value) sources() []*value { return slices.Concat(v.either, v.inputs) }

// absorb makes a map hold what another holds, as set and merge do.
func (v *value) absorb(other *value) {
	if v == nil || v.read || slices.ContainsFunc(v.alternatives(), func(v *value) bool { return v.key != nil }) {
		other.use() // it may be read back in ways that are not followed
	}
	if v != nil && other != nil {
		v.either = append(slices.Clip(v.either), other)
	}
}
