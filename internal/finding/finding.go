// Package finding defines the findings of a run and the report that holds them. The types have the shape of the
// JSON report.
package finding

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/renderer"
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
	// AlsoIn lists the other resources that have the same mistake.
	AlsoIn   []Resource `json:"alsoIn,omitempty"`
	Path     string     `json:"path,omitempty"`
	Location Location   `json:"location,omitzero"`
	Callers  []Location `json:"callers,omitempty"`
	Value    Value      `json:"value,omitzero"`
	// Lead says which of the finding's two places the user should edit: the line that sets the value (ByValue), or
	// Location (empty).
	Lead Lead `json:"lead,omitempty"`
	// OtherValues lists the other chart values that the field was built from. They are not at fault.
	OtherValues []Value `json:"otherValues,omitempty"`
	Fix         Fix     `json:"fix,omitzero"`
	// Combinations lists the values files, releases and Kubernetes versions with which the finding appears, if the run
	// checks several.
	Combinations []string `json:"combinations,omitempty"`
	// Reproduce holds the flags that reproduce a finding of --explore.
	Reproduce string `json:"reproduce,omitempty"`
	// Allowed is set if --allow has turned the finding into a warning.
	Allowed bool `json:"allowed,omitempty"`

	// Input is the main file of the chart or manifests that were checked. Formats that need a file for every finding
	// use it if there is no location.
	Input   string  `json:"-"`
	Snippet Snippet `json:"-"`
	// Rendered holds the line of the rendered document that has the mistake, after the line above it.
	Rendered []string `json:"-"`
	Cause    Cause    `json:"-"`
	// RandomNames maps object names that change from run to run to stable patterns.
	RandomNames map[string]string `json:"-"`
	// UnknownHelper marks a call of a helper that does not exist, which no value can fix.
	UnknownHelper bool `json:"-"`
	// IsSearched is set if a search found the finding's input, or if it is part of a repository.
	IsSearched bool `json:"-"`
	// Minor marks a warning that seldom needs an edit, about a chart or an object that a search found.
	Minor bool `json:"-"`
	// Inherited marks a finding that a subchart causes by itself, whatever the user's values are.
	Inherited  bool       `json:"-"`
	Visibility Visibility `json:"-"`
	Exposure   Exposure   `json:"-"`
	Doubt      Doubt      `json:"-"`
	// WasError is set if the finding is a warning only because of its doubt.
	WasError bool `json:"-"`
}

// IsError reports whether the finding fails the run.
func (f Finding) IsError() bool { return f.Severity == Error }

// AddHint appends a sentence to the finding's hint.
func (f *Finding) AddHint(more string) {
	switch {
	case f.Hint == "":
		f.Hint = more
	case strings.HasSuffix(f.Hint, "?"):
		f.Hint += " " + more
	default:
		f.Hint += "; " + more
	}
}

// Resources returns all the resources that have the mistake.
func (f Finding) Resources() []Resource { return append([]Resource{f.Resource}, f.AlsoIn...) }

// A Doubt is the reason why a finding may not apply to a real deployment. A finding with a doubt is only a warning.
type Doubt int

// The doubts.
const (
	NoDoubt          Doubt = iota
	NeedsValues            // a chart was rendered without the values that it needs
	DependsOnDefault       // a chart was rendered with a default value that an install may override
	DependsOnName          // a chart was rendered without its release name
	MayBeUndeployed        // the chart or file may never be deployed as it was checked
)

// A Lead says whether the line to edit is a finding's Location or the place of its Value.
type Lead string

// ByValue means that the value is wrong and the template is correct.
const ByValue Lead = "value"

// Place returns the line to edit. A value that was set with a flag has no line, so Place returns the template's
// line for it.
func (f Finding) Place() Location {
	if f.Lead == ByValue && f.Value.File != "" {
		return f.Value.Location
	}
	return f.Location
}

// A Cause identifies a mistake: findings with equal causes are merged. Only the fields that distinguish the
// mistake from others are set.
type Cause struct {
	Rule     string
	Location Location
	Value    Value
	Text     string
}

// A Visibility says whether a report shows a finding and, if not, why.
type Visibility int

// The visibilities.
const (
	Shown      Visibility = iota
	Ignored               // hidden by a comment or by the configuration
	InBaseline            // recorded in the baseline
	Folded                // a warning about a subchart, which is only counted
	Existing              // also present at the git revision that --since names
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

// A Location is a position in a file. Line and Column start at 1, and Column counts characters.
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

// A Value is a key in a chart's values, with the file or the flag that sets it, if any.
type Value struct {
	Key string `json:"key"`
	// OuterKey is Key up to its first list index: env for env[0].name.
	OuterKey string `json:"-"`
	Location
	Flag string `json:"flag,omitempty"`
	// Revision is set if an upgrade reuses the value from that revision of the release.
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

// A Snippet holds source lines to show. The last is the finding's line, and From and To mark its faulty bytes.
type Snippet struct {
	Lines    []string
	From, To int
}

// Compare orders findings by the line to edit. Findings without one come first.
func Compare(a, b Finding) int { return a.Place().compare(b.Place()) }

func (l Location) compare(other Location) int {
	return cmp.Or(cmp.Compare(l.File, other.File), l.Line-other.Line, l.Column-other.Column)
}

// WithoutRandomNames replaces each random or time-based object name with a pattern such as migrate-*, so that the
// finding is the same in every run. Baselines and fingerprints need that.
func (f Finding) WithoutRandomNames() Finding {
	if pattern, isRandom := f.RandomNames[f.Resource.Name]; isRandom {
		f.Resource.Name = pattern
	}
	// Replace longer names first, because one name may contain another.
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(f.RandomNames), longestFirst) {
		f.Message = strings.ReplaceAll(f.Message, name, f.RandomNames[name])
	}
	return f
}

// LocationOf returns the line and column of a place, in the file that the user wrote.
// It returns the zero Location if the place has no file.
func LocationOf(p renderer.Place) Location {
	if p.File == nil {
		return Location{}
	}
	p = p.Written().Place
	line, column := p.Position()
	return Location{File: p.File.Path, Line: line, Column: column}
}

// ValueOf returns the key of a setting, and the file or flag that sets it.
func ValueOf(setting renderer.Setting) Value {
	outer := setting.Key
	if i := slices.IndexFunc(outer, func(step fieldpath.Step) bool { return step.InList }); i >= 0 {
		outer = outer[:i]
	}
	return Value{
		Key: setting.Key.String(), OuterKey: outer.String(),
		Location: LocationOf(setting.Line()), Flag: setting.Flag, Revision: setting.Revision,
	}
}

// A PlacedError is an error at a known location that stops a job from being checked,
// such as a mistake in the configuration file.
type PlacedError struct {
	Location Location
	Text     string
}

func (e *PlacedError) Error() string { return e.Location.String() + ": " + e.Text }

// SyntaxError returns a [PlacedError] that says where and why a document is not valid YAML.
func SyntaxError(d *renderer.Document) error {
	offset, reason := d.Defect()
	at := LocationOf(d.Origin(renderer.Span{Start: offset, End: offset}).Place)
	return &PlacedError{Location: cmp.Or(at, Location{File: d.Template}), Text: "invalid YAML: " + reason}
}

// An Exposure says where the text of a finding came from, so that redaction can tell which
// parts of it are secret.
type Exposure struct {
	// Source is the place that the snippet shows.
	Source renderer.Place
	// Field is the field that the finding is about, if any.
	Field Field
	// InSecret is set if the finding is about a Secret, or about a template that contains one.
	InSecret bool
	// Untraced is set if it is not known which values went into the message, so that it may quote any of them.
	Untraced bool
	// Failure is set if the message comes from Helm or from the chart.
	Failure *renderer.Failure
	// Release holds the values that Inputs refers to.
	Release *renderer.Release
	Inputs  []Input
}

// A Field is one field of a rendered document.
type Field struct {
	// Document has a source map if it could be traced.
	Document *renderer.Document
	Path     renderer.Path
	// Span is the faulty text, and Lines are the spans of the lines in [Finding.Rendered].
	Span  renderer.Span
	Lines []renderer.Span
	// Value is the value that was checked. If the template generates it randomly, it differs from the one in Document,
	// which comes from a second render.
	Value any
	// Installed is the value before an upgrade.
	Installed any
}

// An Input is a value that went into the text of a finding.
type Input struct {
	Key   renderer.Path
	Value string
	// Forms lists other texts in the finding that were derived from the value.
	Forms []string
	// Flag is set if the value was given with a flag.
	Flag bool
}
