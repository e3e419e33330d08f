package gotemplate

import (
	"fmt"
	"regexp"
	"strings"
	"text/template"
)

// A Kind is the name of a type as messages print it, for readers who know YAML and not Go.
type Kind string

// These are the kinds. The kind Nothing means null or an unset key. An Object is one of Helm's built-in
// objects, such as .Chart.
const (
	Nothing Kind = "nothing"
	Text    Kind = "text"
	Number  Kind = "a number"
	Boolean Kind = "a boolean"
	List    Kind = "a list"
	Map     Kind = "a map"
	Object  Kind = "an object"
)

// KindOf returns the Kind of a chart value.
func KindOf(value any) Kind { return KindNamed(fmt.Sprintf("%T", value)) }

var numberType = regexp.MustCompile(`^(u?int(eger)?\d*|unsigned integer|float\d*|json\.Number|time\.Duration)$`)

// KindNamed returns the Kind for the name of a Go type.
func KindNamed(name string) Kind {
	switch {
	case name == "":
		return ""
	case name == "interface {}" || name == "nil" || name == "<nil>" || name == "invalid":
		return Nothing
	case name == "string":
		return Text
	case name == "bool":
		return Boolean
	case numberType.MatchString(name):
		return Number
	case strings.HasPrefix(name, "[]") || name == "slice":
		return List
	case strings.HasPrefix(name, "map") || strings.HasSuffix(name, ".Values"):
		return Map
	}
	return Object
}

// IsTrue reports whether a condition in a template treats value as true.
func IsTrue(value any) bool {
	truth, _ := template.IsTrue(value)
	return truth
}
