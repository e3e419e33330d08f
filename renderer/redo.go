package renderer

import (
	"errors"
	"maps"
	"path"

	"k8s.io/apimachinery/pkg/util/sets"

	"helm-validate/internal/base/template/stub"
	"helm-validate/internal/base/textfile"
)

// A Change is an edit or a set of values to try in memory. The zero Change changes nothing.
type Change struct {
	// Edit, if not nil, changes the text of a template or a manifest.
	Edit *textfile.Edit
	// Values, if not nil, are rendered in place of [Release.Values].
	Values map[string]any
	// ItemOnly, if set, allows [Document.Redo] to return just the edited item of a List that was read from a file,
	// without the List's other items.
	ItemOnly bool
}

var errNoSource = errors.New("the document's source is not available")

// Redo applies a change in memory, and returns the documents that then result from this document's template or text.
func (d *Document) Redo(change Change) ([]*Document, error) {
	if d.Frame != nil {
		return d.release.Redo(change, d.Template)
	} else if d.file == nil {
		return nil, errNoSource
	}
	text := d.Text
	if edit := change.Edit; edit != nil {
		if edit.File != d.file || edit.Start < d.Offset || edit.End > d.Offset+len(text) {
			return nil, errNoSource
		}
		if change.ItemOnly {
			if documents := d.redoItem(edit); documents != nil {
				return documents, nil
			}
		}
		text = edit.Apply(text, d.Offset)
	}
	var documents []*Document
	for _, p := range textfile.Split(text) {
		documents = append(documents, readPart(p)...)
	}
	first := d.number
	if len(d.item) > 0 {
		first -= d.item[len(d.item)-1].Index
	}
	return d.renumber(documents, first), nil
}

// renumber gives the documents d's template, numbers them from first, and returns them.
func (d *Document) renumber(documents []*Document, first int) []*Document {
	for i, redone := range documents {
		redone.Template, redone.number = d.Template, first+i
	}
	return documents
}

// Redo renders some templates with a change applied. Use it only to see what the change would do, and never install
// its output: generated keys, certificates and password hashes are valid, but are the same each time.
func (r *Release) Redo(change Change, templates ...string) ([]*Document, error) {
	sources := r.sourcesFor(templates, change.Edit)
	for name, text := range sources {
		sources[name] = stub.Insert(text)
	}
	values := r.Values()
	if change.Values != nil {
		values = change.Values
	}
	rendered, err := r.runEngine(sources, clone(values), r.lookupAfter(stub.Answer))
	wanted := sets.New(templates...)
	maps.DeleteFunc(rendered, func(name, _ string) bool { return !wanted.Has(name) })
	return r.documents(rendered), err
}

// needed returns the names of the templates, and of the files that they included when they were traced.
func (r *Release) needed(templates []string) map[string]bool {
	needed := map[string]bool{}
	for _, name := range templates {
		needed[name] = true
		if file := r.tracedFile(name); file != nil {
			maps.Copy(needed, file.needs)
		}
	}
	return needed
}

// sourcesFor returns the texts needed to render some templates, with an optional edit applied. For speed, it omits
// each file that defines no helper and that none of the templates includes.
func (r *Release) sourcesFor(templates []string, edit *textfile.Edit) map[string]string {
	needed, sources := r.needed(templates), map[string]string{}
	for name, text := range r.parsableSources() {
		if t := r.Index.Templates[name]; needed[name] || t.Partial() {
			sources[name] = text
		} else if t.MayHoldHelpers() {
			sources[asPartial(name)] = text
		}
	}
	if edit == nil {
		return sources
	}
	for u := range r.Index.Top.All {
		for name, file := range u.Files {
			if file == edit.File {
				delete(sources, asPartial(u.Path+"/"+name))
				sources[u.Path+"/"+name] = edit.Apply(file.Text, 0)
			}
		}
	}
	return sources
}

// asPartial renames a template so that Helm loads its helpers but does not render it.
func asPartial(name string) string { return path.Dir(name) + "/_" + path.Base(name) + "~" }

// Source returns the document's own template or file, or nil.
func (d *Document) Source() *File {
	if d.file != nil || d.release == nil {
		return d.file
	}
	return d.release.Index.File(d.Template)
}

// Sources returns the texts, by name, that Helm's engine needs to render some templates. If templates
// is nil, it returns every enabled template that is not known to have a syntax error.
func (r *Release) Sources(templates []string) map[string]string {
	if templates == nil {
		return r.parsableSources()
	}
	return r.sourcesFor(templates, nil)
}
