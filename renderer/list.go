package renderer

import (
	"reflect"
	"sync"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/yamldoc"
)

// A list is what the items of a List share, so that its text is not parsed again for each of them.
type list struct {
	length int
	tree   func() *yamldoc.Tree
}

func newList(text string, length int) *list {
	return &list{length, sync.OnceValue(func() *yamldoc.Tree {
		tree, _ := yamldoc.Parse(text) // the text has already been decoded
		return tree
	})}
}

// redoItem applies an edit to one item of a List, and returns the documents that result from that item. It returns nil
// if d is no such item, or if the other items may matter.
//
// The edit is made in a copy of the List from which the other items are cut. The last item stays in the copy, because
// the tree tells where an item starts but not where it ends.
func (d *Document) redoItem(edit *textfile.Edit) []*Document {
	const itemDepth = 2 // items[i], and not an item of a List in a List
	if len(d.item) != itemDepth || d.list.tree() == nil || d.Find(nil).HasAnchor() {
		return nil
	}
	startOf := func(i int) int { return d.list.tree().Find(fieldpath.New("items").Item(i)).Key.Start }
	index, last := d.item[1].Index, d.list.length-1
	first, start := startOf(0), startOf(index)
	end, rest := len(d.Text), len(d.Text)
	if index < last {
		end, rest = startOf(index+1), startOf(last)
	}
	if first > start || edit.Start < d.Offset+start || edit.End > d.Offset+end || end > rest {
		return nil
	}
	readWith := func(item string) []*Document {
		documents := readPart(textfile.Part{Text: d.Text[:first] + item + d.Text[rest:]})
		if index < last && len(documents) > 1 {
			return documents[:len(documents)-1]
		}
		return documents
	}
	// The cut can break the item, for example if it has an alias of another item's anchor.
	item := d.Text[start:end]
	unedited := readWith(item)
	if len(unedited) != 1 || !reflect.DeepEqual(unedited[0].Object(), d.Object()) {
		return nil
	}
	if edit.NewText == edit.Text() {
		return d.renumber(unedited, d.number)
	}
	return d.renumber(readWith(edit.Apply(item, d.Offset+start)), d.number)
}
