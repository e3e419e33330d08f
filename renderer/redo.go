package renderer

import (
	"errors"
	"maps"
	"slices"
	"strings"
)

// A Change is tried in memory. The zero Change renders things as they are.
type Change struct {
	// Edit is to a template or a manifest.
	Edit *Edit
	// Values replace [Release.Values].
	Values map[string]any
}

var errNoSource = errors.New("the document's source is not at hand")

// Redo returns what the document's template, or its own text, gives after a change.
func (d *Document) Redo(change Change) ([]*Document, error) {
	if d.frame != nil {
		return d.release.Redo(change, d.Template)
	} else if d.file == nil {
		return nil, errNoSource
	}
	text := d.Text
	if edit := change.Edit; edit != nil {
		if edit.File != d.file || edit.Start < d.offset || edit.End > d.offset+len(text) {
			return nil, errNoSource
		}
		text = edit.apply(text, d.offset)
	}
	var documents []*Document
	for _, p := range split(text, asKubectl) {
		documents = append(documents, read(p)...)
	}
	first := d.number
	if len(d.item) > 0 {
		first -= d.item[len(d.item)-1].Index
	}
	for i, redone := range documents {
		redone.Template, redone.number = d.Template, first+i
	}
	return documents, nil
}

// Redo renders some templates after a change. For speed it leaves out the other files,
// but for those that hold helpers or that these were seen to include.
func (r *Release) Redo(change Change, templates ...string) ([]*Document, error) {
	needed := map[string]bool{}
	for _, name := range templates {
		needed[name] = true
		if file := r.tracedFile(name); file != nil {
			maps.Copy(needed, file.needs)
		}
	}
	all := r.sources()
	if r.unparsable.Load() {
		all, _ = r.parsable()
	}
	sources := map[string]string{}
	for name, text := range all {
		if needed[name] || r.chart.templates[name].Partial() || strings.Contains(text, "define ") {
			sources[name] = text
		}
	}
	if edit := change.Edit; edit != nil {
		for u := range r.chart.top.units {
			for name, file := range u.files {
				if file == edit.File {
					sources[u.Path+"/"+name] = edit.apply(file.Text, 0)
				}
			}
		}
	}
	values := r.Values()
	if change.Values != nil {
		values = change.Values
	}
	rendered, err := r.render(sources, values)
	maps.DeleteFunc(rendered, func(name, _ string) bool { return !slices.Contains(templates, name) })
	return r.documents(rendered), err
}

// Source returns the document's own template or file, or nil.
func (d *Document) Source() *File {
	if d.file != nil || d.release == nil {
		return d.file
	}
	return d.release.source(d.Template)
}
