// Package finding holds what a run has to say, in the shape of the JSON report.
package finding

import (
	"cmp"
	"fmt"
	"strings"

	"helm-validate/internal/base/rule"
)

// A Severity says whether a finding fails the run.
type Severity = rule.Severity

// The severities.
const (
	Error   = rule.Error
	Warning = rule.Warning
)

// A Finding is one mistake.
type Finding struct {
	Severity Severity `json:"severity"`
	Rule     string   `json:"rule"`
	Message  string   `json:"message"`
	Hint     string   `json:"hint,omitempty"`
	Resource Resource `json:"resource,omitzero"`
	// AlsoIn are the other resources that show the same mistake.
	AlsoIn   []Resource `json:"alsoIn,omitempty"`
	Path     string     `json:"path,omitempty"`
	Location Location   `json:"location,omitzero"`
	Callers  []Location `json:"callers,omitempty"`
	Value    Value      `json:"value,omitzero"`
	// Lead says which of Location and Value is the line to edit. Empty stands for Location.
	Lead Lead `json:"lead,omitempty"`
	// OtherValues went into the same field, and are not at fault.
	OtherValues []Value `json:"otherValues,omitempty"`
	Fix         Fix     `json:"fix,omitzero"`
	// Combinations are the values files and versions of a matrix that show the finding.
	Combinations []string `json:"combinations,omitempty"`
	// Reproduce holds the flags with which exploration met the finding.
	Reproduce string `json:"reproduce,omitempty"`
	// Allowed is set if --allow has let the finding through, as a warning.
	Allowed bool `json:"allowed,omitempty"`

	// Input is the file that stands for the job, for formats that demand a place of every finding.
	Input    string   `json:"-"`
	Snippet  Snippet  `json:"-"`
	Rendered []string `json:"-"`
	Cause    Cause    `json:"-"`
	// RandomNames maps the names of objects that change from run to run to patterns that do not.
	RandomNames map[string]string `json:"-"`
	// UnknownHelper marks the call of a helper that does not exist, which no value can mend.
	UnknownHelper bool `json:"-"`
	// Inherited marks what a subchart does by itself, whatever the user's values.
	Inherited  bool       `json:"-"`
	Visibility Visibility `json:"-"`
	Exposure   Exposure   `json:"-"`
}

// A Lead names the field of a finding that a report starts with.
type Lead string

// ByValue is for a value that is at fault in a template that is right.
const ByValue Lead = "value"

// Place returns the line to edit. A value that was given with a flag has none, so there
// the template stands in.
func (f Finding) Place() Location {
	if f.Lead == ByValue && f.Value.File != "" {
		return f.Value.Location
	}
	return f.Location
}

// A Cause is equal for two findings that are the same mistake. It has whichever of these
// tell the mistake from others.
type Cause struct {
	Rule     string
	Location Location
	Value    Value
	Text     string
}

// A Visibility says whether a report shows a finding, or else why not.
type Visibility int

// Ignored is by a comment or by the configuration. Folded is a warning about a subchart.
const (
	Shown Visibility = iota
	Ignored
	InBaseline
	Folded
)

// A Resource names an object.
type Resource struct {
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind,omitempty"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name,omitempty"`
}

func (r Resource) String() string {
	return cmp.Or(strings.TrimSpace(r.Kind+" "+r.Name), "document")
}

// A Location counts lines and characters from 1.
type Location struct {
	File        string `json:"file,omitempty"`
	Line        int    `json:"line,omitempty"`
	Column      int    `json:"column,omitempty"`
	Approximate bool   `json:"approximate,omitempty"`
}

func (l Location) String() string {
	if l.Line == 0 {
		return l.File
	}
	return fmt.Sprintf("%s:%d:%d", l.File, l.Line, l.Column)
}

// A Value is a key of the values, with the file or the flag that sets it, if any does.
type Value struct {
	Key string `json:"key"`
	// OuterKey is Key up to its first list index: env for env[0].name.
	OuterKey string `json:"-"`
	Location
	Flag string `json:"flag,omitempty"`
	// Revision is that of the release from which an upgrade reuses the value.
	Revision int `json:"revision,omitempty"`
}

func (v Value) String() string {
	switch {
	case v.Flag != "":
		return fmt.Sprintf("value %s is set with %s", v.Key, v.Flag)
	case v.Revision != 0:
		return fmt.Sprintf("value %s is reused from revision %d", v.Key, v.Revision)
	case v.File != "":
		return fmt.Sprintf("value %s is set at %s", v.Key, v.Location)
	}
	return fmt.Sprintf("value %s is not set", v.Key)
}

// A Snippet ends with the line of the location, of which the bytes From to To are at fault.
type Snippet struct {
	Lines    []string
	From, To int
}

// Compare orders findings by the file and the line to edit. Those with no place come first.
func Compare(a, b Finding) int {
	x, y := a.Place(), b.Place()
	return cmp.Or(cmp.Compare(x.File, y.File), cmp.Compare(x.Line, y.Line), cmp.Compare(x.Column, y.Column))
}
