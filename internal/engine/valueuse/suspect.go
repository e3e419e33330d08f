package valueuse

import (
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/chartindex"
	"helm-validate/renderer"
)

// A Suspect is a scalar that a template might read, but that seems to have no effect. The fields after Value
// give the possible reasons, and at least one of them is set. Only a render with the scalar changed can tell
// whether it has an effect.
type Suspect struct {
	Key   renderer.Path
	Value any
	// Switches lists the changes to other keys that are needed before any template uses Key. APIs lists the API
	// versions that the cluster must also serve.
	Switches []Switch
	APIs     []string
	// Unknown is set if Key or one of its parents is neither in the chart's values.yaml nor named by a template. It
	// describes the outermost such key.
	Unknown *Unread
	// TypeTested is set if a template tests the type of Key's value, or of a parent's value. It is the tested key.
	TypeTested renderer.Path
	// Merged is set if a template merges other entries into a map that contains the key.
	Merged bool
}

// A Switch is a key, such as ingress.enabled, with the value that it must have for another key to be used. Value is nil
// if any value that is not empty will do.
type Switch struct {
	Key   renderer.Path
	Value any
	// Undeclared is set if neither the chart's nor the user's values have Key. It records how templates use Key.
	Undeclared *flow.Key
}

// Suspects returns the scalars in values that may have no effect, although [Find] does not report them. It omits
// what is deliberate, such as a block that the user has switched off. values and own are as for Find, and
// output is the text of the rendered documents.
func Suspects(r *renderer.Release, values map[string]any, own bool, output string) (suspects []Suspect) {
	if r.Mentions() == nil {
		return nil
	}
	u := newUsage(r, own)
	unread := map[string]bool{}
	for _, found := range u.unusedUnder(nil, values, []*flow.Key{r.Mentions()}) {
		unread[found.Key.String()] = true
	}
	var visit func(at renderer.Path, value any)
	visit = func(at renderer.Path, value any) {
		for step, child := range fieldpath.Children(value) {
			key := at.Join(renderer.Path{step})
			switch {
			case len(unread) > 0 && unread[key.String()], u.isReadByHelm(key):
			case !fieldpath.IsScalar(child):
				visit(key, child)
			case u.ofChart && !gotemplate.IsTrue(child): // an unused false or empty value in a chart is harmless
			case child != "" && !u.isDefault(key, child):
				if s, isSuspect := u.suspect(key, child, values, output); isSuspect && !u.isUnderAnchor(key) {
					suspects = append(suspects, s)
				}
			}
		}
	}
	visit(nil, values)
	return suspects
}

func (u usage) isReadByHelm(key renderer.Path) bool {
	return key.Field() != "global" && slices.ContainsFunc(u.byHelm, func(read renderer.Path) bool {
		return slices.Equal(read, key)
	})
}

func (u usage) isUnderAnchor(key renderer.Path) bool {
	return len(key) > 0 && (u.hasAnchor(key) || u.isUnderAnchor(key.Parent()))
}

func (u usage) isDefault(key renderer.Path, value any) bool {
	declared, _ := u.defaultOf(key)
	return fieldpath.IsScalar(declared) && textOf(declared) == textOf(value)
}

// suspect looks for the reasons why a scalar may have no effect, and reports whether it found any.
func (u usage) suspect(key renderer.Path, value any, values map[string]any, output string) (Suspect, bool) {
	s := Suspect{Key: key, Value: value}
	owner := u.ownerOf(key)
	levels := u.mentionsAlong(key, owner)
	_, isText := value.(string)
	isPrinted := appearsIn(output, value)
	// Almost any output contains a given boolean or number, so such a value counts only if it follows its key's name.
	isEvident := isPrinted && (isText || followsName(output, key.Field(), textOf(value)))

	isGlobal := key.Within(owner.Prefix.Child("global"))
	isDeliberate := !isGlobal && u.findSwitches(&s, levels, isEvident)
	for depth := len(owner.Prefix) + 1; depth <= len(key); depth++ {
		_, isDeclared := u.defaultOf(key[:depth])
		if len(levels[depth]) == 0 && !isDeclared && !key[depth-1].InList {
			if !isEvident || !strings.Contains(output, key[depth-1].Key) {
				s.Unknown = u.unknown(key[:depth], values, levels[:depth], isGlobal || isDeliberate)
			}
			break
		}
	}
	if isDeliberate {
		return Suspect{Key: key, Value: value, Unknown: s.Unknown}, s.Unknown != nil
	}
	for depth := len(owner.Prefix) + 1; depth <= len(key) && !isPrinted && !isGlobal && !u.ofChart; depth++ {
		for _, mention := range levels[depth] {
			s.Merged = s.Merged || depth < len(key) && mention.Has(flow.Merged|flow.Overwritten)
			if mention.Has(flow.TypeTested) {
				s.TypeTested = key[:depth]
			}
		}
	}
	return s, s.Switches != nil || s.Unknown != nil || s.TypeTested != nil || s.Merged
}

// mentionsAlong returns, for each length of a prefix of key, the ways in which templates refer to that prefix. It omits
// helpers that can look up any of the chart's keys by name.
func (u usage) mentionsAlong(key renderer.Path, owner *chartindex.Component) [][]*flow.Key {
	levels := make([][]*flow.Key, len(key)+1)
	levels[0] = []*flow.Key{u.Mentions()}
	for depth, step := range key {
		for _, parent := range levels[depth] {
			if named := parent.Child(step.Key); named != nil && !step.InList {
				levels[depth+1] = append(levels[depth+1], named)
			}
			if entry := parent.Child(flow.Any); entry != nil && depth > len(owner.Prefix) {
				levels[depth+1] = append(levels[depth+1], entry)
			}
		}
	}
	return levels
}

// unknown explains a key that is neither in the chart's values.yaml nor named by a template. It returns nil for an
// entry of a map that takes any keys, unless the entry resembles a known key. If onlyTypos is set, it returns nil
// unless the key resembles one of its siblings.
func (u usage) unknown(key renderer.Path, values map[string]any, above [][]*flow.Key, onlyTypos bool) *Unread {
	parents := above[len(above)-1]
	unread := u.explain(key, key.At(values), parents)
	declared, _ := u.defaultOf(key.Parent())
	isFree := u.chartAt(key.Parent()) == nil &&
		(!gotemplate.IsTrue(declared) || slices.ContainsFunc(parents, (*flow.Key).PrintedWhole))
	for _, sibling := range fieldpath.Children(declared) {
		if _, isOneLevelDown := fieldpath.As[map[string]any](sibling)[key.Field()]; isOneLevelDown {
			isFree = false
		}
	}
	isRespelt := unread.Meant != nil && slices.Equal(unread.Meant.Parent(), key.Parent())
	if onlyTypos && !isRespelt || isFree && unread.Meant == nil {
		return nil
	}
	return &unread
}

// These costs rank the keys that may keep a value from being used. The likeliest, and so the cheapest, is a key that
// the user has set. The next likeliest is any boolean.
const (
	costOfUsersSwitch = 1
	costOfBoolean     = 10
	costOfOther       = 15
)

// findSwitches fills in the suspect's switches and APIs. It reports whether the key is meant to have no effect, or
// depends on something that the values cannot simply turn on.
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
		needed, isSimple := u.switchFor(r, s.Key)
		switches, isDeliberate = append(switches, needed), isDeliberate || !isSimple
	}
	// The analysis cannot follow every chart, so also look for keys named enabled.
	for _, off := range u.switchesAbove(s.Key) {
		isDeliberate = isDeliberate || u.isUsers(off.Key)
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
	// Count three more cases as deliberate: a chart that prepares a subchart's values for its users, a value that only
	// turns a feature off, and a switch that the user has set.
	isSetByUser := func(needed Switch) bool { return u.isUsers(needed.Key) }
	return isDeliberate || u.ofChart || s.Value == false || slices.ContainsFunc(s.Switches, isSetByUser)
}

func (u usage) isUsers(key renderer.Path) bool {
	_, isGiven := key.Get(u.UserValues.Merged)
	return isGiven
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
	case u.isUsers(tested):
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

// switchFor returns the change that meets a requirement, and whether that change sets only one boolean or one string.
func (u usage) switchFor(r flow.Requirement, key renderer.Path) (needed Switch, isSimple bool) {
	needed.Key, _ = resolve(r.Key, key)
	value, isDeclared := needed.Key.Get(u.Values())
	if !isDeclared {
		needed.Undeclared = r.Key
	}
	if _, isBoolean := value.(bool); isBoolean && r.Test == flow.Set {
		needed.Value = r.Wanted
		return needed, true
	}
	needed.Value = r.Operand
	return needed, r.Wanted && (r.Test == flow.Equals || value == nil || value == "")
}

// switchesAbove returns the keys named enabled that are false, next to key or to one of its parents.
func (u usage) switchesAbove(key renderer.Path) (switches []Switch) {
	for depth := 1; depth < len(key); depth++ {
		if off := key[:depth].Child("enabled"); off.At(u.Values()) == false && !slices.Equal(off, key) {
			switches = append(switches, Switch{Key: off, Value: true})
		}
	}
	return switches
}

// switchOf returns the condition or tag that turns a subchart off.
func (u usage) switchOf(chart *chartindex.Component) (_ Switch, found bool) {
	var keys []renderer.Path
	for condition := range strings.SplitSeq(chart.Dependency.Condition, ",") {
		keys = append(keys, chart.Parent.Prefix.Join(chartindex.Dotted(strings.TrimSpace(condition))))
	}
	for _, tag := range chart.Dependency.Tags {
		keys = append(keys, fieldpath.New("tags", tag))
	}
	for _, key := range keys {
		// The merged values omit the defaults of a disabled subchart, so check its defaults too.
		if declared, _ := u.defaultOf(key); key.At(u.Values()) == false || declared == false {
			return Switch{Key: key, Value: true}, true
		}
	}
	return Switch{}, false
}

// textOf returns the text of a scalar, with no exponent.
func textOf(value any) string {
	if number, isFloat := value.(float64); isFloat {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return fieldpath.String(value)
}

// appearsIn reports whether the output has a scalar, plain or in base64. It looks only for the scalar's longest word,
// because toYaml may wrap the text and tpl may change it.
func appearsIn(output string, value any) bool {
	text, longest := textOf(value), ""
	literal := text
	if strings.Contains(text, "{{") {
		literal = gotemplate.Action.ReplaceAllString(text, " ")
	}
	endsWord := func(r rune) bool { return strings.ContainsRune(" \n\t\"'\\", r) }
	for word := range strings.FieldsFuncSeq(literal, endsWord) {
		if len(word) > len(longest) {
			longest = word
		}
	}
	return longest != "" && strings.Contains(output, longest) ||
		strings.Contains(output, base64.StdEncoding.EncodeToString([]byte(text)))
}

// followsName reports whether the output has text shortly after name.
func followsName(output, name, text string) bool {
	const gap = 40 // enough for the indent and the word value, as in the entries of env
	for found := name != ""; found; {
		_, output, found = strings.Cut(output, name)
		if found && strings.Contains(output[:min(len(output), gap+len(text))], text) {
			return true
		}
	}
	return false
}
