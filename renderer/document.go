package renderer

import (
	"cmp"
	"errors"
	"strings"
	"sync"
	"unicode/utf8"

	"helm-validate/internal/fieldpath"
	"helm-validate/internal/yamldoc"
	"helm-validate/renderer/internal/trace"
)

// A Document is one object of a manifest or of a rendered template. Each item of a List
// is a document of its own.
type Document struct {
	// Template is Helm's name for the file that made it, if that is known: shop/templates/a.yaml.
	Template string
	// Text is the YAML. The items of a List share it.
	Text string
	// Object is what the API server gets. It is nil if the text is not a YAML map.
	Object map[string]any
	// Duplicates are the keys that the text repeats, and that Object has only once.
	Duplicates []Duplicate

	item   Path // of the object in Text
	number int  // among the documents of its template or file
	offset int  // of Text in the file, or in the template's output
	// A document is written in a file, or printed by a frame, or else only known as text.
	file    *File
	frame   *trace.Frame
	release *Release // which has its template, if any does

	parsing sync.Once
	tree    *yamldoc.Tree
}

// A Duplicate is a key that a map repeats.
type Duplicate = yamldoc.Duplicate

// A Span is a range of bytes in a document's text.
type Span = yamldoc.Span

// An Entry is the text of a field's key and value.
type Entry = yamldoc.Entry

// read returns no document for a part that is empty, and several for a List.
func read(p part) []*Document {
	value, duplicates, err := decode(p.text)
	if err == nil && value == nil {
		return nil
	}
	return unwrap(p, nil, value, duplicates)
}

func decode(text string) (any, []Duplicate, error) {
	tree, err := yamldoc.Parse(text)
	if err != nil {
		return nil, nil, err
	}
	return tree.Decode()
}

func unwrap(p part, at Path, value any, duplicates []Duplicate) []*Document {
	object, _ := value.(map[string]any)
	items, hasItems := object["items"]
	list, isList := items.([]any)
	if kind := fieldpath.As[string](object, "kind"); kind == "List" && items == nil || strings.HasSuffix(kind, "List") && hasItems && (isList || items == nil) {
		var documents []*Document
		for i, item := range list {
			if item != nil {
				documents = append(documents, unwrap(p, at.Child("items").Item(i), typed(item, object), duplicates)...)
			}
		}
		return documents
	}
	d := &Document{Text: p.text, Object: object, item: at, offset: p.offset}
	for _, duplicate := range duplicates {
		if duplicate.Path.Within(at) {
			duplicate.Path = duplicate.Path[len(at):]
			d.Duplicates = append(d.Duplicates, duplicate)
		}
	}
	return []*Document{d}
}

// typed gives an item of a ConfigMapList the kind that it may leave out.
func typed(item any, list map[string]any) any {
	kind := strings.TrimSuffix(fieldpath.As[string](list, "kind"), "List")
	if object, isObject := item.(map[string]any); isObject && kind != "" && object["kind"] == nil && object["apiVersion"] == nil {
		object["apiVersion"], object["kind"] = list["apiVersion"], kind
	}
	return item
}

// Defect says where and why a document that has no Object cannot be read.
func (d *Document) Defect() (offset int, reason string) {
	if !utf8.ValidString(d.Text) {
		return len(d.Text) - len(strings.TrimLeftFunc(d.Text, func(r rune) bool { return r != utf8.RuneError })),
			"the text is not UTF-8; save the file as UTF-8"
	}
	if broken := yamldoc.FindSyntaxError(d.Text); broken != nil {
		return broken.Offset, broken.Reason
	}
	_, _, err := decode(d.Text)
	if undecodable, is := errors.AsType[*yamldoc.Error](err); is {
		return undecodable.Offset, undecodable.Reason
	}
	return d.Find(nil).Key.Start, "a document must be a map with apiVersion and kind"
}

// Find returns the text of a field, or else of its nearest ancestor.
func (d *Document) Find(path Path) Entry {
	// Parsing again costs less than keeping the tree of every document that is valid.
	d.parsing.Do(func() { d.tree, _ = yamldoc.Parse(d.Text) })
	if d.tree == nil {
		return Entry{}
	}
	entry := d.tree.Find(d.item.Join(path))
	entry.Path = entry.Path[min(len(d.item), len(entry.Path)):]
	return entry
}

// Release returns the release that the document belongs to, or nil.
func (d *Document) Release() *Release { return d.release }

// Rendered reports whether the document comes from a template that is at hand.
func (d *Document) Rendered() bool {
	return d.release != nil && d.release.chart.templates[d.Template] != nil
}

// InSubchart reports whether the document comes from a dependency of the chart.
func (d *Document) InSubchart() bool {
	_, inner, _ := strings.Cut(d.Template, "/")
	return strings.HasPrefix(inner, "charts/")
}

// ChartVersions returns the version and appVersion of the document's chart, if that is at hand.
func (d *Document) ChartVersions() []string {
	if !d.Rendered() {
		return nil
	}
	chart := d.release.chart.templates[d.Template].unit.loaded
	return []string{chart.Version, chart.AppVersion}
}

// String is the kind and the name.
func (d *Document) String() string {
	identity := d.identity()
	return cmp.Or(strings.TrimSpace(identity[0]+" "+identity[1]), "this document")
}

func (d *Document) identity() [3]string {
	return [3]string{
		fieldpath.As[string](d.Object, "kind"),
		fieldpath.As[string](d.Object, "metadata", "name"),
		fieldpath.As[string](d.Object, "metadata", "namespace"),
	}
}
