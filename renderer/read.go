package renderer

import (
	"strings"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/yamldoc"
)

// read returns no document for a part that is empty, and several for a List.
func read(p textfile.Part) []*Document {
	if canWait(p.Text) {
		return []*Document{{Text: p.Text, Offset: p.Offset}}
	}
	value, duplicates, err := yamldoc.Read(p.Text)
	if err == nil && value == nil {
		return nil
	}
	return unwrap(p, nil, value, duplicates)
}

// canWait reports whether a text is sure to be one document, and to have no say in how
// others are read: it is not empty, a List or a CRD, and does not name its template.
func canWait(text string) bool {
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
				documents = append(documents, unwrap(p, at.Child("items").Item(i), typed(item, value), duplicates)...)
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
	d.hold(value, own)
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

// typed gives an item of a ConfigMapList the kind that it may leave out.
func typed(item, list any) any {
	kind := strings.TrimSuffix(fieldpath.As[string](list, "kind"), "List")
	if object, isObject := item.(map[string]any); isObject && kind != "" && object["kind"] == nil && object["apiVersion"] == nil {
		object["apiVersion"], object["kind"] = fieldpath.As[any](list, "apiVersion"), kind
	}
	return item
}
