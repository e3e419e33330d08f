package renderer

import (
	"cmp"
	"strings"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/yamldoc"
)

// ReadManifests returns the documents of a YAML or JSON file, placed in that file.
func ReadManifests(file *File) []*Document {
	documents := ReadStream(file)
	for _, d := range documents {
		d.file = file
	}
	return documents
}

// ReadStream is ReadManifests for the output of Helm. A document that names its template,
// in a # Source: comment or in Helm 4's annotation, is placed there and not in the stream.
func ReadStream(stream *File) []*Document {
	parts := textfile.Split(stream.Text)
	var documents []*Document
	source, counts := "", map[string]int{}
	for i, found := range parallel.Map(parts, read) {
		if named := sourceComment(parts[i].Text); named != "" {
			source = named
		}
		for _, d := range found {
			d.Template = cmp.Or(d.annotatedSource(), source)
			if d.Template == "" {
				d.file = stream
			}
			d.number = counts[d.Template]
			counts[d.Template]++
		}
		// Helm names each document of a template, but a file of crds/ only once. A stray
		// --- can part a comment from its document.
		if len(found) > 0 && !strings.Contains(source, "/crds/") {
			source = ""
		}
		documents = append(documents, found...)
	}
	return documents
}

func sourceComment(text string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if name, named := strings.CutPrefix(first, "# Source: "); named {
		return strings.TrimSpace(name)
	}
	return ""
}

func (d *Document) annotatedSource() string {
	if !d.kept {
		return "" // or it could not have waited
	}
	name := fieldpath.As[string](d.Object(), "metadata", "annotations", annotation.Filename)
	// Where metadata is repeated, Helm annotates the first and the object has the last.
	if name == "" && len(d.item) == 0 {
		_, rest, _ := strings.Cut(d.Text, annotation.Filename+": '")
		name, _, _ = strings.Cut(rest, "'")
	}
	return name
}

// Adopt places documents that Helm rendered in the templates of this release.
func (r *Release) Adopt(documents []*Document) {
	for _, d := range documents {
		if r.Index.File(d.Template) != nil {
			d.release, d.file = r, nil
		}
	}
}

// read returns no document for a part that is empty, and several for a List.
func read(p textfile.Part) []*Document {
	if canDecodeLater(p.Text) {
		return []*Document{{Text: p.Text, Offset: p.Offset}}
	}
	value, duplicates, err := yamldoc.Read(p.Text)
	if err == nil && value == nil {
		return nil
	}
	return unwrap(p, nil, value, duplicates)
}

// canDecodeLater reports whether a text is sure to be one document, and to have no say in how
// others are read: it is not empty, a List or a CRD, and does not name its template.
func canDecodeLater(text string) bool {
	mentions := func(word string) bool { return strings.Contains(text, word) }
	return (strings.HasPrefix(text, "kind:") || mentions("\nkind:")) &&
		!mentions("List") && !mentions(crdKind) && !mentions(annotation.Filename)
}

const crdKind = "CustomResourceDefinition"

// IsCRD reports whether the document is a CustomResourceDefinition.
func (d *Document) IsCRD() bool { return d.kept && d.Head().Kind == crdKind }

func unwrap(p textfile.Part, at Path, value any, duplicates []yamldoc.Duplicate) []*Document {
	if items, isList := itemsOf(value); isList {
		var documents []*Document
		for i, item := range items {
			if item != nil {
				documents = append(documents, unwrap(p, at.Child("items").Item(i), withKind(item, value), duplicates)...)
			}
		}
		return documents
	}
	var own []yamldoc.Duplicate
	for _, duplicate := range duplicates {
		if duplicate.Path.Within(at) {
			duplicate.Path = duplicate.Path[len(at):]
			own = append(own, duplicate)
		}
	}
	d := &Document{Text: p.Text, item: at, Offset: p.Offset, content: content{kept: true}}
	d.store(value, own)
	return []*Document{d}
}

func itemsOf(value any) (items []any, isList bool) {
	kind := fieldpath.As[string](value, "kind")
	written, present := fieldpath.New("items").Get(value)
	if written == nil {
		return nil, kind == "List" || present && strings.HasSuffix(kind, "List")
	}
	items, isList = written.([]any)
	return items, isList && strings.HasSuffix(kind, "List")
}

// withKind gives an item of a ConfigMapList the kind that it may leave out.
func withKind(item, list any) any {
	kind := strings.TrimSuffix(fieldpath.As[string](list, "kind"), "List")
	if object, isObject := item.(map[string]any); isObject && kind != "" && object["kind"] == nil && object["apiVersion"] == nil {
		object["apiVersion"], object["kind"] = fieldpath.As[any](list, "apiVersion"), kind
	}
	return item
}
