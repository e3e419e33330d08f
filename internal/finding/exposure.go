package finding

import "helm-validate/renderer"

// An Exposure says where the text of a finding came from, so that redaction can tell which
// parts of it are secret.
type Exposure struct {
	// Source is the place that the snippet shows.
	Source renderer.Place
	// Field is the field that the finding is about, if it is about one.
	Field Field
	// InSecret is set if the finding is about a Secret, or a template that has one.
	InSecret bool
	// Untraced is set if the message may quote any of the values.
	Untraced bool
	// Failure is set if the message is Helm's or the chart's own.
	Failure *renderer.Failure
	// Release has the values that Inputs name.
	Release *renderer.Release
	Inputs  []Input
}

// A Field is a part of a document.
type Field struct {
	// Document has a source map if it could be traced.
	Document *renderer.Document
	Path     renderer.Path
	// Span is the text at fault, and Lines are those of [Finding.Rendered].
	Span  renderer.Span
	Lines []renderer.Span
	// Value is the one that was judged. It can differ from the traced one, as a random value does.
	Value any
	// Installed is the value before an upgrade.
	Installed any
}

// An Input is a value that went into the text of a finding.
type Input struct {
	Key   renderer.Path
	Value string
	// Forms are other texts in the finding that were made from it.
	Forms []string
	// Flag is set if it was given with a flag.
	Flag bool
}
