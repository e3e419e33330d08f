package gotemplate

import (
	"cmp"
	"regexp"
	"strings"
)

// An Explanation is an error from text/template, sprig or Helm, parsed into fields and reworded for chart authors.
type Explanation struct {
	Class Class
	// Function is the function that failed. Name is the field, helper, function or token that the error is about.
	Function, Name string
	// Got is the type that was given. Want is the type that was needed, or that Got was compared with.
	// Either is empty if the error does not say.
	Got, Want Kind

	wording wording
	groups  map[string]string
}

// A Class is a group of errors that are explained and fixed in the same way.
type Class int

// The classes of error. Only BadValue, WrongType and Comparison can be caused by the value of an argument.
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
	// NestedTemplate is the keyword template used where a function is needed.
	NestedTemplate
	NoEnd
)

// A wording rewrites the errors that match its pattern. In message and hint, <name> is replaced by the
// pattern's group of that name, and <function> by the failing function. The groups got and want capture
// Go type names, which are printed as a Kind. The group null matches if the value given was nil.
type wording struct {
	class                  Class
	pattern, message, hint string
}

var calling = regexp.MustCompile(`^error calling (\w+):\s+`)

// Explain parses and rewords the Reason of an [EngineError].
func Explain(reason string) (e Explanation) {
	if found := calling.FindStringSubmatch(reason); found != nil {
		e.Function = found[1]
		reason = reason[len(found[0]):]
	}
	reason = strings.Join(strings.Fields(reason), " ")
	for i, pattern := range patterns() {
		found := pattern.FindStringSubmatch(reason)
		if found == nil {
			continue
		}
		e.wording = wordings[i]
		e.groups = map[string]string{}
		for n, name := range pattern.SubexpNames() {
			e.groups[name] = cmp.Or(e.groups[name], found[n])
		}
		e.Class = e.wording.class
		e.Name = e.groups["name"]
		e.Function = cmp.Or(e.Function, e.groups["function"])
		e.Got, e.Want = KindNamed(e.groups["got"]), KindNamed(e.groups["want"])
		if e.groups["null"] != "" {
			e.Got = Nothing
		}
		return e
	}
	// The error is not a known one. Keep its text, but replace Go's type names.
	reason = goType.ReplaceAllStringFunc(reason, func(name string) string { return string(KindNamed(name)) })
	e.groups = map[string]string{"reason": reason}
	e.wording.message = "<reason>"
	if e.Function != "" {
		e.Class = BadValue
		e.wording.message = "<function> fails: <reason>"
	}
	return e
}

var (
	goType      = regexp.MustCompile(`(map\[\w+\]|\[\])*interface \{\}|\b(float64|int64|(chartutil|common)\.Values)\b`)
	placeholder = regexp.MustCompile(`<[a-z]+>`)
)

// Message says what is wrong.
func (e Explanation) Message() string { return e.expand(e.wording.message) }

// Hint says how to fix the template. The hint may be empty.
func (e Explanation) Hint() string { return e.expand(e.wording.hint) }

func (e Explanation) expand(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(found string) string {
		switch name := strings.Trim(found, "<>"); name {
		case "function":
			return cmp.Or(e.Function, "this call")
		case "got":
			return string(e.Got)
		case "want":
			return string(e.Want)
		default:
			return e.groups[name]
		}
	})
}
