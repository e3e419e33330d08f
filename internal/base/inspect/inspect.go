// Package inspect holds what the renderer tells the engine of a release's inputs. The types
// stand here so that they are no part of the renderer's public API.
package inspect

import (
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/template/gotemplate"
)

// Inputs are all that a release is rendered from. File is the renderer's type of that name.
type Inputs[File any] struct {
	// Charts has the top chart first, and each subchart after its parent.
	Charts []*Chart[File]
	// Layers are the user's, and the last is in force. Given is all of them, merged.
	Layers []Layer[File]
	Given  map[string]any

	// Mentions returns the keys that templates can read, or nil if that is not known. It
	// costs about as much as a render, once.
	Mentions func() *flow.Key
	// MentionsIn returns those that one template and its helpers can read.
	MentionsIn func(template string) *flow.Key
	// Unread returns the keys that nothing reads, of Given or else of a chart's own values.
	Unread func(values map[string]any, own bool) []Unread
}

// A Chart is the top chart, or a subchart under one of its aliases.
type Chart[File any] struct {
	// Name is that in its Chart.yaml, and Prefix the key of its values.
	Name   string
	Prefix fieldpath.Path
	Parent *Chart[File]
	// Condition and Tags are those of its entry among the parent's dependencies.
	Condition string
	Tags      []string
	Enabled   bool
	Defaults  map[string]any
	Templates []*gotemplate.Template
	// Files are by their names in the chart, and TemplateFiles in the order of Templates.
	Files         map[string]*File
	TemplateFiles []*File
}

// A Layer is a values file, a flag, or the values of a stored revision.
type Layer[File any] struct {
	Values map[string]any
	File   *File
	Flag   string
}

// Unread is a key of the values that has no effect.
type Unread struct {
	Key fieldpath.Path
	// Meant is the key that would have one, if there is a likely one.
	Meant fieldpath.Path
	// Mention is set if Meant is a key beside it that is spelt nearly the same.
	Mention *flow.Key
	// IsTypo is set if Key is a typo of Meant, and of no other key beside it.
	IsTypo bool
	Hint   string
}
