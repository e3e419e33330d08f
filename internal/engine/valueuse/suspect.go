package valueuse

import (
	"encoding/base64"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/chartindex"
	"helm-validate/renderer"
)

// A Suspect is a scalar or an empty value that a template might read, but that seems to have no effect. The fields
// after Value give the possible reasons, and at least one of them is set. Only a render with the value changed can tell
// whether it has an effect.
type Suspect struct {
	Key   renderer.Path
	Value any
	// Switches lists the changes to other keys that are needed before any template uses Key. APIs lists the API
	// versions that the cluster must also serve.
	Switches []Switch
	APIs     []string
	// Unknown is set if no template names Key or one of its parents. It describes the outermost such key.
	Unknown *Unread
	// TypeTested is set if a template tests the type of Key's value, or of a parent's value. It is the tested key.
	TypeTested renderer.Path
	// Merged is set if a template merges other entries into a map that contains the key, and Filtered if a template
	// drops entries from such a map.
	Merged, Filtered bool
}

// Marker is a string that no chart contains. Trial renders put it in a value to see where that value is printed.
const Marker = "helm-validate-marker"

// Sample returns a value of the given kind that is not empty, so that templates treat it as true.
func Sample(kind gotemplate.Kind) any {
	switch kind {
	case gotemplate.Boolean:
		return true
	case gotemplate.Number:
		return 7919.0 // unlikely to be a default
	case gotemplate.List:
		return []any{Marker}
	case gotemplate.Map:
		return map[string]any{Marker: Marker}
	}
	return Marker
}

// Suspects returns the entries of values that may have no effect, although [Find] does not report them. It omits
// what is deliberate, such as a block that the user has switched off. values and own are as for Find, and
// output is the text of the rendered documents.
func Suspects(r *renderer.Release, values map[string]any, own bool, output string) (suspects []Suspect) {
	if r.Mentions() == nil {
		return nil
	}
	u := newUsage(r, values, own)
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
			case !fieldpath.IsScalar(child) && gotemplate.IsTrue(child):
				visit(key, child)
			case u.ofChart && !gotemplate.IsTrue(child): // an unused false or empty value in a chart is harmless
			case u.ofChart && !reflect.DeepEqual(key.At(u.Values()), child): // the user has overridden the value
			case !u.isDefault(key, child):
				s, isSuspect := u.suspect(key, child, output)
				if isSuspect && !u.isUnderAnchor(key) && (s.Unknown == nil || !u.hasAnchor(s.Unknown.Key)) {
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
	return len(key) > 0 && (u.hasEntry(key, yamldoc.Entry.HasOwnAnchor) || u.isUnderAnchor(key.Parent()))
}

func (u usage) isDefault(key renderer.Path, value any) bool {
	declared, _ := u.defaultOf(key)
	return fieldpath.IsScalar(declared) && textOf(declared) == textOf(value)
}

// suspect looks for the reasons why a value may have no effect, and reports whether it found any.
func (u usage) suspect(key renderer.Path, value any, output string) (Suspect, bool) {
	s := Suspect{Key: key, Value: value}
	owner := u.ownerOf(key)
	levels := u.mentionsAlong(key, owner)
	if value == "" || !fieldpath.IsScalar(value) {
		s.Unknown = u.unknownPart(key, levels, func(string) bool { return false })
		return s, s.Unknown != nil && s.Unknown.IsTypo
	}
	text := textOf(value)
	isPrinted := appearsIn(output, text)
	// Almost any output contains a given boolean, number or short word, so such a value counts as printed only if it
	// follows its key's name.
	isDistinct := gotemplate.KindOf(value) == gotemplate.Text && len(text) > len("false")
	isEvident := isPrinted && (isDistinct || followsName(output, key.Field(), text))
	s.Unknown = u.unknownPart(key, levels, func(name string) bool { return isEvident && afterWord(output, name) >= 0 })
	isTypo := s.Unknown != nil && s.Unknown.IsTypo // a typo is a better reason than any other
	if isTypo || key.Within(owner.Prefix.Child("global")) || u.findSwitches(&s, levels, isEvident) {
		return Suspect{Key: key, Value: value, Unknown: s.Unknown}, s.Unknown != nil && s.Unknown.IsRespelt()
	}
	for depth := len(owner.Prefix) + 1; depth <= len(key) && !u.ofChart; depth++ {
		isParent := depth < len(key)
		if isEvident || isPrinted && isParent {
			continue
		}
		for _, mention := range levels[depth] {
			s.Merged = s.Merged || isParent && mention.Has(flow.Merged|flow.Overwritten)
			s.Filtered = s.Filtered || isParent && mention.Has(flow.Filtered)
			if mention.Has(flow.TypeTested) {
				s.TypeTested = key[:depth]
			}
		}
	}
	return s, s.Switches != nil || s.Unknown != nil || s.TypeTested != nil || s.Merged || s.Filtered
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

// unknownPart returns an Unread for the outermost prefix of key that no template names, preferring a prefix that the
// chart does not declare. It returns nil if there is none, or if the prefix is an entry of a map that takes any keys
// and resembles no known key. isInOutput reports whether the output has both the value and the given name.
func (u usage) unknownPart(key renderer.Path, levels [][]*flow.Key, isInOutput func(name string) bool) *Unread {
	var unnamed *Unread
	isInPrintedMap := false
	for depth := len(u.ownerOf(key).Prefix) + 1; depth <= len(key); depth++ {
		at, parents := key[:depth], levels[depth-1]
		if len(levels[depth]) > 0 || key[depth-1].InList {
			isInPrintedMap = isInPrintedMap || slices.ContainsFunc(levels[depth], (*flow.Key).PrintedWhole)
			continue
		}
		if _, isDeclared := u.defaultOf(at); isDeclared {
			if unnamed == nil && !isInPrintedMap && !isInOutput(at.Field()) {
				unnamed = &Unread{Key: at, IsDeclared: true}
			}
			continue
		}
		isFree := u.takesAnyKey(at, parents, isInPrintedMap)
		if (isFree || isInPrintedMap) && isInOutput(at.Field()) {
			return nil
		} else if unread := u.explain(at, at.At(u.checked), parents); !isFree || unread.Meant != nil {
			return &unread
		}
		return nil
	}
	return unnamed
}

// takesAnyKey reports whether the map that contains key seems to take any keys, as a map of labels does. parents are
// the mentions of that map.
func (u usage) takesAnyKey(key renderer.Path, parents []*flow.Key, isInPrintedMap bool) bool {
	declared, _ := u.defaultOf(key.Parent())
	for _, sibling := range fieldpath.Children(declared) {
		if _, isOneLevelDown := fieldpath.As[map[string]any](sibling)[key.Field()]; isOneLevelDown {
			return false
		}
	}
	hasNamedKeys := slices.ContainsFunc(parents, func(parent *flow.Key) bool { return len(parent.Names()) > 0 })
	isOpen := !gotemplate.IsTrue(declared) && (isInPrintedMap || !hasNamedKeys)
	return u.chartAt(key.Parent()) == nil && (isOpen || slices.ContainsFunc(parents, (*flow.Key).PrintedWhole))
}

// textOf returns the text of a scalar, with no exponent.
func textOf(value any) string {
	if number, isFloat := value.(float64); isFloat {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return fieldpath.String(value)
}

// appearsIn reports whether the output has a scalar's text, plain or in base64. It looks only for the text's longest
// word, because toYaml may wrap the text and tpl may change it.
func appearsIn(output, text string) bool {
	literal, longest := text, ""
	if strings.Contains(text, "{{") {
		literal = gotemplate.Action.ReplaceAllString(text, " ")
	}
	endsWord := func(r rune) bool { return strings.ContainsRune(" \n\t\"'\\", r) }
	for word := range strings.FieldsFuncSeq(literal, endsWord) {
		if len(word) > len(longest) {
			longest = word
		}
	}
	return afterWord(output, longest) >= 0 || strings.Contains(output, base64.StdEncoding.EncodeToString([]byte(text)))
}

// followsName reports whether the output has text shortly after name.
func followsName(output, name, text string) bool {
	const gap = 40 // enough for the indent and the word value, as in the entries of env
	for end := afterWord(output, name); end >= 0; end = afterWord(output, name) {
		output = output[end:]
		if afterWord(output[:min(len(output), gap+len(text))], text) >= 0 {
			return true
		}
	}
	return false
}

// afterWord returns the end of the first occurrence of word in text that is not part of a longer word, or -1.
func afterWord(text, word string) int {
	areJoined := func(i int) bool {
		return 0 < i && i < len(text) && isAlphanumeric(text[i-1]) && isAlphanumeric(text[i])
	}
	for end := 0; word != ""; {
		found := strings.Index(text[end:], word)
		if found < 0 {
			break
		}
		if end += found + len(word); !areJoined(end-len(word)) && !areJoined(end) {
			return end
		}
	}
	return -1
}

func isAlphanumeric(b byte) bool { return unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b)) }
