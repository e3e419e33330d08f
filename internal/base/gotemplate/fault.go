package gotemplate

import (
	"cmp"
	"regexp"
	"strings"
)

// A Fault is an error of text/template, sprig or Helm, in typed fields and plain words.
type Fault struct {
	Class Class
	// Function is that which failed, and Name the field, helper, function or token that is meant.
	Function, Name string
	// Got is the type that was given, and Want that which was needed or compared with. Either may be unknown.
	Got, Want Kind

	wording wording
	groups  map[string]string
}

// A Class is a group of faults that are explained and mended alike.
type Class int

// Only a BadValue, a WrongType and a Comparison can be the fault of an argument.
const (
	Other Class = iota
	BadValue
	WrongType
	Comparison
	// MixedNumbers is the comparison of an int with a float.
	MixedNumbers
	MissingField
	UnknownHelper
	UnknownFunction
	NotAFunction
	Hyphen
	// NestedTemplate is the keyword template where a function must stand.
	NestedTemplate
	NoEnd
)

// A wording's texts hold the named groups of its pattern as <name>. The groups got and want
// are Go's names for types, and <function> is the failing function.
type wording struct {
	class                  Class
	pattern, message, hint string
}

var calling = regexp.MustCompile(`^error calling (\w+):\s+`)

// FaultOf explains the reason of a [Chain].
func FaultOf(reason string) (f Fault) {
	if found := calling.FindStringSubmatch(reason); found != nil {
		f.Function, reason = found[1], reason[len(found[0]):]
	}
	reason = strings.Join(strings.Fields(reason), " ")
	for i, pattern := range patterns() {
		found := pattern.FindStringSubmatch(reason)
		if found == nil {
			continue
		}
		f.wording, f.groups = wordings[i], map[string]string{}
		for n, name := range pattern.SubexpNames() {
			f.groups[name] = cmp.Or(f.groups[name], found[n])
		}
		f.Class, f.Name, f.Function = f.wording.class, f.groups["name"], cmp.Or(f.Function, f.groups["function"])
		f.Got, f.Want = KindNamed(f.groups["got"]), KindNamed(f.groups["want"])
		if f.groups["null"] != "" {
			f.Got = Nothing
		}
		return f
	}
	f.groups = map[string]string{"reason": goType.ReplaceAllStringFunc(reason, func(name string) string { return string(KindNamed(name)) })}
	if f.wording.message = "<reason>"; f.Function != "" {
		f.Class, f.wording.message = BadValue, "<function> fails: <reason>"
	}
	return f
}

var (
	goType      = regexp.MustCompile(`(map\[\w+\]|\[\])*interface \{\}|\b(float64|int64|(chartutil|common)\.Values)\b`)
	placeholder = regexp.MustCompile(`<[a-z]+>`)
)

// Message says what is wrong.
func (f Fault) Message() string { return f.expand(f.wording.message) }

// Hint says what to do about it in the template. It may be empty.
func (f Fault) Hint() string { return f.expand(f.wording.hint) }

func (f Fault) expand(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(found string) string {
		switch name := strings.Trim(found, "<>"); name {
		case "function":
			return cmp.Or(f.Function, "this call")
		case "got":
			return string(f.Got)
		case "want":
			return string(f.Want)
		default:
			return f.groups[name]
		}
	})
}
