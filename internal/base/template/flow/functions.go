package flow

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// apply returns the result of a template function. It models the functions that pass values through or
// that decide branches. Any other function is assumed to use all of its arguments in full.
func (w *walker) apply(function string, arguments []*value) *value {
	if must, isMust := strings.CutPrefix(function, "must"); isMust && must != "" {
		function = strings.ToLower(must[:1]) + must[1:]
	}
	if function == "include" && len(arguments) == 2 {
		return w.call(arguments[0], arguments[1])
	}
	if function == "tpl" && len(arguments) == 2 {
		markContext(arguments[1])
	}
	for _, model := range []func(string, []*value) (*value, bool){applyCollection, applyChoice, applyTest} {
		if result, modelled := model(function, arguments); modelled {
			return result
		}
	}
	return applyOther(function, arguments)
}

// markContext handles the second argument of tpl. If that is an entry of a list or map in the values, it marks the
// whole entry as printed, because the text that tpl runs may read any part of the entry.
func markContext(dot *value) {
	for _, v := range dot.alternatives() {
		if v.key != nil && v.key.name == Any {
			v.markPrinted()
		}
	}
}

// applyCollection models the functions on lists and maps. It returns false for any other function.
func applyCollection(function string, arguments []*value) (*value, bool) {
	switch function {
	case "dict":
		return dict(arguments), true
	case "list", "tuple":
		return &value{items: oneOf(arguments...), truth: known(len(arguments) > 0)}, true
	}
	if len(arguments) == 0 {
		return nil, true
	}
	first, rest := arguments[0], arguments[1:]
	switch function {
	case "index", "get":
		for _, name := range rest {
			first = first.index(name)
		}
		return first, true
	case "dig":
		found := arguments[len(arguments)-1]
		for _, name := range arguments[:max(len(arguments)-2, 0)] {
			found = found.index(name)
		}
		return firstSet(found, arguments[max(len(arguments)-2, 0)]), true
	case "pluck":
		return &value{items: oneOf(rest...).index(first)}, true
	case "first", "last":
		return first.field(Any), true
	case "values":
		return &value{items: first.field(Any), truth: first.condition()}, true
	case "append", "prepend", "push":
		return &value{either: []*value{first}, items: oneOf(rest...), truth: known(true)}, true
	case "concat":
		return &value{either: arguments, truth: some(conditionsOf(arguments)...)}, true
	case "omit", "pick", "unset":
		first.addRole(Filtered)
		return first, true
	case "without", "rest", "initial", "reverse", "uniq", "compact", "sortAlpha", "slice", "deepCopy":
		return first, true
	case "set":
		first.addRole(Overwritten)
		first.addEntries(dict(rest))
		return first, true
	case "merge", "mergeOverwrite":
		merged := &value{either: slices.Clone(arguments), truth: some(conditionsOf(arguments)...)}
		for _, v := range merged.reach((*value).sources) {
			if v.key != nil && function == "merge" {
				v.key.roles |= Merged
			} else if v.key != nil {
				v.key.roles |= Overwritten
			}
		}
		if first != nil && first.fields != nil {
			first.addEntries(oneOf(rest...))
		}
		return merged, true
	}
	return nil, false
}

func dict(pairs []*value) *value {
	made := &value{fields: map[string]*value{}, truth: known(len(pairs) > 0)}
	for ; len(pairs) >= 2; pairs = pairs[2:] {
		for _, name := range pairs[0].texts() {
			if strings.Contains(name, Any) {
				made.items = oneOf(made.items, pairs[1])
			} else {
				made.fields[name] = pairs[1]
			}
		}
	}
	return made
}

// applyChoice models the functions that return one of their arguments, either unchanged or only reformatted.
func applyChoice(function string, arguments []*value) (*value, bool) {
	last := arguments[len(arguments)-1]
	switch function {
	case "default":
		last.addRole(Replaceable)
		if converted := last.tracked(); converted != nil {
			converted.roles |= Replaceable
		}
		return firstSet(last, arguments[0]), true
	case "coalesce":
		oneOf(arguments[:len(arguments)-1]...).addRole(Replaceable)
		return firstSet(arguments...), true
	case "or":
		return firstSet(arguments...), true
	case "and":
		return &value{either: arguments, truth: all(conditionsOf(arguments)...)}, true
	case "ternary":
		if len(arguments) == 3 {
			test := last.condition()
			truth := some(all(test, arguments[0].condition()), all(not(test), arguments[1].condition()))
			either := []*value{arguments[0].chosenIf(test), arguments[1].chosenIf(not(test))}
			return &value{either: either, truth: truth}, true
		}
	case "required", "toYaml", "toYamlPretty", "fromYaml", "fromYamlArray", "toJson", "toPrettyJson", "toRawJson",
		"fromJson", "fromJsonArray", "indent", "nindent", "trim":
		return last, true
	case "tpl":
		arguments[0].markPrinted()
		return arguments[0], true
	}
	return nil, false
}

// firstSet models a choice of the first value that is not empty.
func firstSet(values ...*value) *value {
	conditions, either := conditionsOf(values), slices.Clone(values)
	for i := 1; i < len(values); i++ {
		either[i] = values[i].chosenIf(not(some(conditions[:i]...)))
	}
	return &value{either: either, tracks: values[0].tracked(), truth: some(conditions...)}
}

var verb = regexp.MustCompile(`%[-+# 0-9.]*[a-zA-Z]`)

// applyOther models every remaining function as computing its result from all of its arguments.
func applyOther(function string, arguments []*value) *value {
	result := &value{inputs: arguments}
	result.markPrinted()
	last := arguments[len(arguments)-1]
	switch function {
	case "print", "printf":
		format := strings.Repeat("%s", len(arguments))
		if function == "printf" {
			format, arguments = arguments[0].texts()[0], arguments[1:]
		}
		result.either = formatted(format, arguments)
	case "int", "int64", "float64", "atoi", "toString", "lower", "upper", "quote", "squote":
		result.tracks, result.truth = last.tracked(), last.condition()
	}
	return result
}

// formatted returns the strings that printf can produce from a format and its arguments.
func formatted(format string, arguments []*value) []*value {
	texts := []string{""}
	for i, literal := range verb.Split(format, -1) {
		fills := []string{Any}
		if i == 0 {
			fills = []string{""}
		} else if i <= len(arguments) {
			fills = arguments[i-1].texts()
		}
		if len(texts)*len(fills) > maxAlternatives {
			fills = []string{Any}
		}
		var longer []string
		for _, start := range texts {
			for _, fill := range fills {
				longer = append(longer, start+fill+literal)
			}
		}
		texts = longer
	}
	values := make([]*value, len(texts))
	for i, text := range texts {
		values[i] = constant(text)
	}
	return values
}

// method models a call such as .Capabilities.APIVersions.Has "batch/v1".
func (w *walker) method(name string, receiver *value, arguments []*value) *value {
	result := &value{inputs: append(arguments, receiver)}
	result.markPrinted()
	if strings.HasSuffix(name, "APIVersions.Has") {
		w.APIs = append(w.APIs, arguments[0].texts()...)
		if api := arguments[0].texts()[0]; !strings.Contains(api, Any) {
			result.truth = &Condition{Test: Serves, Operand: api}
		}
	} else if receiver != nil && receiver.key != nil {
		cmp.Or(receiver.key.parent, receiver.key).whole = true // as in .Values.Table "a"
	}
	return result
}
