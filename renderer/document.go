package renderer

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/trace"
	"helm-validate/internal/base/yamldoc"
)

// A Document is one object of a manifest or of a rendered template. Each item of a List
// is a document of its own.
type Document struct {
	// Template is Helm's name for the file that made it, if that is known: shop/templates/a.yaml.
	Template string
	// Text is the YAML. The items of a List share it.
	Text string

	item   Path // of the object in Text
	number int  // among the documents of its template or file
	Offset int  // of Text in the file, or in the template's output
	// A document is written in a file, or printed by a frame, or else only known as text.
	file    *File
	Frame   *trace.Frame
	release *Release // which has its template, if any does

	content
	parsing sync.Once
	tree    *yamldoc.Tree
}

// A Span is a range of bytes in a document's text.
type Span = yamldoc.Span

// An Entry is the text of a field's key and value.
type Entry = yamldoc.Entry

// Defect says where and why a broken document cannot be read.
func (d *Document) Defect() (offset int, reason string) {
	defect := yamldoc.FindError(d.Text)
	if defect == nil {
		return d.Find(nil).Key.Start, yamldoc.NotAMap
	}
	return defect.Offset, defect.Reason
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
	return d.release != nil && d.release.Index.Templates[d.Template] != nil
}

// InCRDsFolder reports whether the document comes from crds/, and not from a template.
func (d *Document) InCRDsFolder() bool { return crdsFolder.MatchString(d.Template) }

var crdsFolder = regexp.MustCompile(`^[^/]+/(charts/[^/]+/)*crds/`)

// String is the kind and the name.
func (d *Document) String() string {
	head := d.Head()
	return cmp.Or(strings.TrimSpace(head.Kind+" "+head.Name), "this document")
}

// resembles allows for random values, and for the comments and layout that Helm changes.
func (d *Document) resembles(other *Document) bool {
	if d.Broken() || other.Broken() {
		return strings.Count(d.Text, "\n") == strings.Count(other.Text, "\n")
	}
	for path := range fieldpath.Walk(other.Object()) {
		if _, shared := path.Get(d.Object()); !shared && path.Field() != annotation.Filename && path.Field() != "annotations" {
			return false
		}
	}
	return true
}

// Among returns the document's counterpart in another render of its template, or nil.
func (d *Document) Among(others []*Document) *Document {
	if d.number < len(others) && others[d.number].Template == d.Template && others[d.number].Head() == d.Head() {
		return others[d.number]
	}
	var best *Document
	bestScore := 0
	for _, other := range others {
		score := 0
		for weight, agrees := range []bool{other.number == d.number, other.Head().Kind == d.Head().Kind, other.Head() == d.Head()} {
			if agrees && other.Template == d.Template {
				score += 1 << weight
			}
		}
		if score > bestScore {
			best, bestScore = other, score
		}
	}
	return best
}
