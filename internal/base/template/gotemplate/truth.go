package gotemplate

import "text/template"

// IsTrue reports whether a condition in a template treats value as true.
func IsTrue(value any) bool {
	truth, _ := template.IsTrue(value)
	return truth
}
