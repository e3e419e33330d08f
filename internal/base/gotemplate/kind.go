package gotemplate

import (
	"fmt"
	"regexp"
	"strings"
)

// A Kind is a type, in the words of someone who writes YAML.
type Kind string

// Nothing is null, or a key that is not set. An Object is one of Helm's, such as .Chart.
const (
	Nothing Kind = "nothing"
	Text    Kind = "text"
	Number  Kind = "a number"
	Boolean Kind = "a boolean"
	List    Kind = "a list"
	Map     Kind = "a map"
	Object  Kind = "an object"
)

// KindOf returns that of one of the values.
func KindOf(value any) Kind { return KindNamed(fmt.Sprintf("%T", value)) }

var numberType = regexp.MustCompile(`^(u?int(eger)?\d*|unsigned integer|float\d*|json\.Number|time\.Duration)$`)

// KindNamed takes Go's name for a type.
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
