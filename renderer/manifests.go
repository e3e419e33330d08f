package renderer

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/crdspec"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/yamldoc"
)

// ReadManifests returns the documents of a YAML or JSON file. Their origins are in that file.
func ReadManifests(file *File) []*Document {
	documents := ReadStream(file)
	for _, d := range documents {
		d.file = file
	}
	return documents
}

// ReadStream is like [ReadManifests], but for the output of Helm. If a document names its template, in a "# Source:"
// comment or in Helm 4's annotation, the document's origin is that template and not the stream.
func ReadStream(stream *File) []*Document {
	parts := textfile.Split(stream.Text)
	read := readPart
	if stream.Object != nil && len(parts) == 1 {
		read = func(p textfile.Part) []*Document { return unwrap(p, nil, stream.Object, nil) }
	}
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
		// Helm writes the comment before each document of a template, but only once for a file in crds/. The name
		// also carries across an empty part, since a stray --- can separate a comment from its document.
		if len(found) > 0 && !strings.Contains(source, "/crds/") {
			source = ""
		}
		documents = append(documents, found...)
	}
	return documents
}

// sourceComment returns the template that a document's "# Source:" comment names, or "".
func sourceComment(text string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if name, named := strings.CutPrefix(first, "# Source: "); named {
		return strings.TrimSpace(name)
	}
	return ""
}

// annotatedSource returns the template that Helm 4's annotation names, or "".
func (d *Document) annotatedSource() string {
	if !d.pinned {
		return "" // readPart pins every document that has the annotation
	}
	name := fieldpath.As[string](d.Object(), "metadata", "annotations", annotation.Filename)
	// If metadata appears twice, Helm annotates the first, but the decoded object has the last.
	if name == "" && len(d.item) == 0 {
		_, rest, _ := strings.Cut(d.Text, annotation.Filename+": '")
		name, _, _ = strings.Cut(rest, "'")
	}
	return name
}

// Adopt links documents that Helm rendered to this release, so that they can be traced to its templates.
func (r *Release) Adopt(documents []*Document) {
	r.hasAdopted.Store(true)
	for _, d := range documents {
		if r.Index.File(d.Template) != nil {
			d.release, d.file = r, nil
		}
	}
}

// readPart returns the documents in one part of a file: none if it is empty, one for each item of a List, and
// otherwise one.
func readPart(p textfile.Part) []*Document {
	if canDecodeLater(p.Text) {
		return []*Document{{Text: p.Text, Offset: p.Offset}}
	}
	if known := knownCRD(p.Text); known != nil {
		d := &Document{Text: p.Text, Offset: p.Offset, content: content{pinned: true, shared: known}}
		d.store(known.object, known.duplicates)
		return []*Document{d}
	}
	value, duplicates, err := yamldoc.Read(p.Text)
	if err == nil && value == nil {
		return nil
	}
	documents := unwrap(p, nil, value, duplicates)
	if len(documents) == 1 && len(documents[0].item) == 0 && documents[0].IsCRD() {
		documents[0].shared = shareCRD(documents[0])
	}
	return documents
}

// canDecodeLater reports whether a text is certainly one document that does not affect how others are read. That
// means the document is not empty, is not a List or a CRD, and does not name its template.
func canDecodeLater(text string) bool {
	mentions := func(word string) bool { return strings.Contains(text, word) }
	return (strings.HasPrefix(text, "kind:") || mentions("\nkind:")) &&
		!mentions("List") && !mentions(crdKind) && !mentions(annotation.Filename)
}

const crdKind = "CustomResourceDefinition"

// IsCRD reports whether the document is a CustomResourceDefinition.
func (d *Document) IsCRD() bool { return d.pinned && d.Head().Kind == crdKind }

// unwrap returns a document for the value at a path in a part of a file or, if the value is a List, for each item.
func unwrap(p textfile.Part, at Path, value any, duplicates []yamldoc.Duplicate) []*Document {
	if items, isList := itemsOf(value); isList {
		var documents []*Document
		for i, item := range items {
			if item != nil {
				itemPath := at.Child("items").Item(i)
				documents = append(documents, unwrap(p, itemPath, withKind(item, value), duplicates)...)
			}
		}
		shared := newList(p.Text, len(items))
		for _, d := range documents {
			d.list = shared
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
	d := &Document{Text: p.Text, item: at, Offset: p.Offset, content: content{pinned: true}}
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

// withKind fills in the apiVersion and kind, which an item of a typed list such as ConfigMapList may omit.
func withKind(item, list any) any {
	kind := strings.TrimSuffix(fieldpath.As[string](list, "kind"), "List")
	object, isObject := item.(map[string]any)
	if isObject && kind != "" && object["kind"] == nil && object["apiVersion"] == nil {
		object["apiVersion"], object["kind"] = fieldpath.As[any](list, "apiVersion"), kind
	}
	return item
}

// CRDs returns the documents in the crds/ folders of the enabled charts.
func (r *Release) CRDs() []*Document { return slices.Clone(r.crds()) }

func (r *Release) readCRDs() []*Document {
	var names []string
	for u := range r.Index.Top.All {
		for _, name := range slices.Sorted(maps.Keys(u.Files)) {
			if r.Enabled[u.Path] && strings.HasPrefix(name, "crds/") && yamldoc.IsFileName(name) {
				names = append(names, u.Path+"/"+name)
			}
		}
	}
	return slices.Concat(parallel.Map(names, r.readStatic)...)
}

// readStatic returns the documents of a chart file that is not a template.
func (r *Release) readStatic(name string) []*Document {
	documents := ReadManifests(r.Index.File(name))
	for _, d := range documents {
		d.Template, d.release = name, r
	}
	return documents
}

// ownAPIs returns the APIs that the chart's own CRDs add. The result is shared by all releases that enable
// the same subcharts.
func (r *Release) ownAPIs() []string {
	enabled := strings.Join(slices.Sorted(maps.Keys(r.prepared.Enabled)), " ")
	return r.Index.OwnAPIs.Get(enabled, func() (apis []string) {
		for _, d := range r.crds() {
			if d.IsCRD() {
				apis = append(apis, crdspec.Read(d.Object()).APIs()...)
			}
		}
		return apis
	})
}
