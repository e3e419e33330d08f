package finding

import "helm-validate/renderer"

// An Exposure says where the text of a finding came from, so that redaction can tell which
// parts of it are secret.
type Exposure struct {
	// Source is the place that the snippet shows.
	Source renderer.Place
	// Field is the field that the finding is about, if any.
	Field Field
	// InSecret is set if the finding is about a Secret, or about a template that contains one.
	InSecret bool
	// Untraced is set if the message may quote any of the values.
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
	// Value is the value that was checked. A random value differs from the one in the traced document.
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
